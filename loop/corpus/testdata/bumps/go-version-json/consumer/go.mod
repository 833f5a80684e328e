module example.com/consumer

go 1.22

require github.com/hashicorp/go-version v1.4.0
