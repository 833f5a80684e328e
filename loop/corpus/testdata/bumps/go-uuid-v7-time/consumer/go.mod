module example.com/consumer

go 1.22

require github.com/google/uuid v1.4.0
