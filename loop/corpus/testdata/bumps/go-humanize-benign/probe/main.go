package main

import (
	"fmt"

	"example.com/consumer"
)

func main() {
	fmt.Println(consumer.Upload(11, 0), consumer.Upload(22, 1<<40), consumer.Upload(103, 999999))
}
