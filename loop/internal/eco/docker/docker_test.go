package docker

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/bump/action"
	"autonom/evidence/deps"
)

func TestWhatMoved(t *testing.T) {
	for versions, want := range map[[2]string]move{
		{"3.20@sha256:aa", "3.20@sha256:bb"}:     newDigest,
		{"latest@sha256:aa", "latest@sha256:bb"}: newDigest,
		{"3.20.1@sha256:aa", "3.20.2"}:           unpinned,
		{"20-slim", "22-slim"}:                   newMajor,
		{"1.22.1-bullseye", "1.22.2-bookworm"}:   newVariant,
		{"1.9-alpine", "1.10-alpine"}:            newMinor,
		{"1.22.9-alpine", "1.22.10-alpine"}:      newPatch,
		{"1.22.2", "1.22.1"}:                     older,
		{"bullseye", "bookworm"}:                 untold,
	} {
		if got := whatMoved(versions[0], versions[1]); got != want {
			t.Errorf("%v: got %v, want %v", versions, got, want)
		}
	}
}

func TestWhichDockerfileAStepBuilds(t *testing.T) {
	const push = "uses: docker/build-push-action@v6"
	for step, want := range map[string]string{
		"run: docker build -t app .":                                    "Dockerfile",
		"run: docker build . --file Dockerfile --tag app:$(date +%s)":   "Dockerfile",
		`run: docker buildx build --load -t "${{ github.sha }}" docker`: "docker/Dockerfile",
		"run: cd docker && podman build --pull .":                       "docker/Dockerfile",
		"run: docker build .\nworking-directory: docker":                "docker/Dockerfile",
		"run: docker build --file=docker/Dockerfile .":                  "docker/Dockerfile",
		push:                                "Dockerfile",
		push + "\nwith: {context: docker/}": "docker/Dockerfile",
		push + "\nwith: {context: ., file: ./docker/Dockerfile}": "docker/Dockerfile",
		push + "\nwith: {context: '${{ matrix.app }}'}":          "",
		push + "\nwith: {target: tools}":                         "",
		push + "\nif: github.ref == 'refs/heads/main'":           "",
		"run: docker build ${{ matrix.app }}":                    "",
		"run: docker build --target tools .":                     "",
		"run: docker build . --check":                            "",
		"run: docker build . || true":                            "",
		"run: echo docker build .":                               "",
	} {
		recipe := &fstest.MapFile{Data: []byte("FROM golang:1 AS tools\nFROM alpine:3\n")}
		text := "jobs:\n a:\n  steps:\n  - " + strings.ReplaceAll(step, "\n", "\n    ")
		tree := fstest.MapFS{"Dockerfile": recipe, "docker/Dockerfile": recipe, "ci.yml": {Data: []byte(text)}}
		runs := map[string][]action.Run{"ci.yml": action.Runs(tree, "ci.yml")}
		for _, file := range []string{"Dockerfile", "docker/Dockerfile"} {
			moved := deps.Change{Dependency: evidence.Dependency{Ecosystem: "docker", Name: "alpine"}, File: file}
			if built := len(building(tree, runs, "alpine", []deps.Change{moved})) > 0; built != (file == want) {
				t.Errorf("%s: builds %s: %v", step, file, built)
			}
		}
	}
}

func TestOnlyTheStagesThatATargetNeedsAreBuilt(t *testing.T) {
	const recipe = "FROM golang:1 AS Build\nFROM node:20\nFROM python:3 AS docs\n# COPY --from=docs\n" +
		"FROM build AS test\nFROM alpine:3\nCOPY --from=build /a /a\nRUN --mount=type=bind,from=1 true\n"
	for target, want := range map[string]string{"": "golang node alpine", "test": "golang", "docs": "python", "$STAGE": ""} {
		images := slices.DeleteFunc(strings.Fields("golang node python alpine go"), func(image string) bool { return !buildsOn(recipe, target, image) })
		if got := strings.Join(images, " "); got != want {
			t.Errorf("target %q: got %q, want %q", target, got, want)
		}
	}
}
