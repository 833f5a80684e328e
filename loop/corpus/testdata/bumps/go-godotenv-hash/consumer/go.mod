module example.com/consumer

go 1.22

require github.com/joho/godotenv v1.4.0
