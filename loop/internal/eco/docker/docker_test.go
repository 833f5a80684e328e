package docker

import (
	"strings"
	"testing"
)

func TestWhatMoved(t *testing.T) {
	for move, want := range map[[2]string]string{
		{"3.20@sha256:aa", "3.20@sha256:bb"}: "only its digest",
		{"3.20@sha256:aa", "3.21"}:           "no longer pinned",
		{"20-slim", "22-slim"}:               "new major",
		{"1.22-bullseye", "1.22-bookworm"}:   "variant",
		{"1.9-alpine", "1.10-alpine"}:        "within its major",
		{"1.10", "1.9"}:                      "older",
	} {
		if got := whatMoved(move[0], move[1]); !strings.Contains(got, want) {
			t.Errorf("%v: got %q, want %q", move, got, want)
		}
	}
}

func TestOnlyADigestOrAPatchIsLeftToCI(t *testing.T) {
	for move, want := range map[[2]string]bool{
		{"3.20@sha256:aa", "3.20@sha256:bb"}:     true,
		{"latest@sha256:aa", "latest@sha256:bb"}: true,
		{"1.22.9-alpine", "1.22.10-alpine"}:      true,
		{"1.22.2", "1.22.1"}:                     false,
		{"1.22.1-bullseye", "1.22.2-bookworm"}:   false,
		{"3.20.1@sha256:aa", "3.20.2"}:           false,
		{"3.12-slim", "3.13-slim"}:               false,
	} {
		if got := onlyPatches(move[0], move[1]); got != want {
			t.Errorf("%v: got %v", move, got)
		}
	}
}

func TestWhichDockerfilesAWorkflowBuilds(t *testing.T) {
	recipes := []string{"Dockerfile", "Dockerfile.test", "docker/Dockerfile", "web/Dockerfile"}
	for words, want := range map[string]string{
		"docker build t app":                      "Dockerfile",
		"docker/build-push-action@v6 web/":        "web/Dockerfile",
		"docker buildx build f docker/Dockerfile": "docker/Dockerfile",
		"podman build f Dockerfile.test":          "Dockerfile.test",
		"go build docker login":                   "",
	} {
		if got := strings.Join(builtBy(strings.Fields(words), recipes), " "); got != want {
			t.Errorf("%s: got %q, want %q", words, got, want)
		}
	}
}
