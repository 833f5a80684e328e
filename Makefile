.PHONY: build demo lint test

build:
	CGO_ENABLED=0 go build -o bin/autonom ./cmd/autonom

demo:
	@go run ./cmd/autonom demo

lint:
	.ci/tools --linter-only golangci-lint run

# Installs what the tests need, then builds, lints and tests. RACE=0 leaves out the race detector.
test:
	.ci/tools .ci/test
