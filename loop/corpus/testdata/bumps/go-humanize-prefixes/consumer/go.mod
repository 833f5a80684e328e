module example.com/consumer

go 1.22

require github.com/dustin/go-humanize v1.0.0
