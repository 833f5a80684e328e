package main

import (
	"fmt"

	"example.com/consumer"
)

func main() {
	fmt.Println(consumer.Created("018c6d3e-7c00-7abc-8def-0123456789ab"))
}
