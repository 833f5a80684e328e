package main

import (
	"fmt"

	"example.com/consumer"
)

func main() {
	fmt.Println(consumer.Setting("COLOUR=red#old", "COLOUR"))
}
