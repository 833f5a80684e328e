package consumer

import (
	"github.com/joho/godotenv"
)

// Setting reads one value from the text of a .env file.
func Setting(text, name string) string {
	values, _ := godotenv.Unmarshal(text)
	return values[name]
}
