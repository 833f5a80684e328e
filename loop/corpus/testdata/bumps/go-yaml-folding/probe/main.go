package main

import (
	"fmt"

	"example.com/consumer"
)

func main() {
	fmt.Println(len(consumer.Manifest("one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen")))
}
