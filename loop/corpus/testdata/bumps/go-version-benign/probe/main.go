package main

import (
	"fmt"

	"example.com/consumer"
)

func main() {
	fmt.Println(consumer.Outdated("1.0.0-rc1", "1.0"), consumer.Outdated("01.2", "1.10"), consumer.Outdated("x", "1"))
}
