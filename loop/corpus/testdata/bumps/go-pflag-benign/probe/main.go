package main

import (
	"fmt"

	"example.com/consumer"
)

func main() {
	fmt.Println(consumer.Port(), consumer.Port("--port", "0x10"), consumer.Port("--port=x"), consumer.Port("-p"))
}
