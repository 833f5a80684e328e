.PHONY: bench build bumps corpus demo dist docs lint test

build:
	CGO_ENABLED=0 go build -o bin/autonom ./cmd/autonom

# Runs every cheat and honest change through the real loop, and prints the table.
corpus:
	.ci/tools go test -count=1 -timeout=60m -v ./loop/corpus -all

# The same for real dependency bumps.
bumps:
	.ci/tools go test -count=1 -timeout=60m -v ./loop/corpus/bumps -all

# Takes the figures of speed and size. It wants an idle machine.
bench:
	.ci/tools go test -p=1 -run='^$$' -bench=. -benchtime=1x -timeout=60m ./loop ./cmd/autonom

demo:
	@go run ./cmd/autonom demo

# Release archives and their checksums. VERSION=v1.2.3 and TARGETS="linux/amd64" are optional.
dist:
	deploy/dist

# Rewrites the generated reference and the config's schema.
docs:
	go test -vet=off -count=1 ./cmd/autonom -run TestReferenceIsCurrent -update

lint:
	.ci/tools --linter-only golangci-lint run

# Installs what the tests need, then builds, lints and tests. RACE=1 adds the race detector.
# On a new machine, the compiler works while the tools download.
test:
	GOGC=400 go build ./... & .ci/tools true; installed=$$?; wait; exit $$installed
	.ci/tools .ci/test
