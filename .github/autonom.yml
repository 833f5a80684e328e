label: autonom

# Checks run in the sandbox, so they leave out the tests that start a sandbox of
# their own or need Claude Code. CI runs those on the draft.
checks:
  - name: test
    run: go test ./evidence/... ./loop/config ./loop/git ./loop/modeltest ./loop/internal/proxy ./loop/internal/stop ./app/githubtest/... ./app/internal/...
  - name: build
    run: go build ./...
  - name: vet
    run: go vet ./...
  - name: format
    run: "! gofmt -l . | grep ."

limits: {cycles: 5, time: 45m, cost_usd: 5, daily_cost_usd: 20}

permissions:
  protected: [".github/**", ".ci/**", /Makefile, /.golangci.yml, /LICENSE]
  new_dependencies: false
