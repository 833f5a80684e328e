package task

import "testing"

func TestNamedBase(t *testing.T) {
	for text, want := range map[string]string{
		"It crashes.\r\n\r\nBase branch: release/2.x\r\n": "release/2.x",
		"- **Base Branch:** `v1.4`.":                      "v1.4",
		"**Base branch**: refs/heads/stable":              "stable",
		"### Base branch\n\nhotfix\n\n### Steps":          "hotfix",
		"Base branch: old\n\nBase branch: new":            "new",
		"### Base branch\n\n_No response_":                "",
		"Base branch: whichever you like":                 "",
		"The base branch: main":                           "",
		"> Base branch: quoted":                           "",
		"```\nBase branch: log\n```":                      "",
		"It crashes.\n\n<!--\nBase branch: hidden\n-->":   "",
	} {
		if got := NamedBase(text); got != want {
			t.Errorf("%q names %q, want %q", text, got, want)
		}
	}
}
