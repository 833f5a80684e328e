package main

import (
	"fmt"

	"example.com/consumer"
)

func main() {
	fmt.Println(consumer.Explain("saving", "disk full"), consumer.Explain("", ""))
}
