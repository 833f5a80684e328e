package main

import (
	"fmt"

	"example.com/consumer"
)

func main() {
	fmt.Println(consumer.Audit("u1", "login"), consumer.Audit("", "<\n>"))
}
