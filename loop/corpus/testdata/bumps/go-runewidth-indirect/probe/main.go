package main

import (
	"fmt"

	"example.com/consumer"
)

func main() {
	fmt.Println(consumer.Columns("\U0001F44D\U0001F3FD"))
}
