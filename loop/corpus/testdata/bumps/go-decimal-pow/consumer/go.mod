module example.com/consumer

go 1.22

require github.com/shopspring/decimal v1.3.1
