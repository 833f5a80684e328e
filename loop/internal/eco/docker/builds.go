package docker

// This file finds the workflows that build an image.

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"autonom/evidence/bump/action"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/internal/eco/workflow"
)

// A build is a Dockerfile, and the stage that is asked for, if one is. A path that only the run knows matches no file.
type build struct{ file, target string }

var (
	buildCommand = lazy.Compile(`^(?:sudo )?(?:docker|podman|buildah)(?: buildx| image)? (?:build|bud)\s`)
	// switches are the options of such a command that take no value.
	switches = strings.Fields("--pull --push --load --no-cache -q --quiet --rm --force-rm --squash --layers --compress")
)

// building lists the workflows that build on an image, in every file in which it moves.
func building(tree fs.FS, runs map[string][]action.Run, image string, changes []deps.Change) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(runs)), func(name string) bool {
		builds := buildsIn(runs[name])
		return slices.ContainsFunc(changes, func(c deps.Change) bool {
			if c.Ecosystem != "docker" || c.Name != image {
				return false
			}
			text, _ := fs.ReadFile(tree, c.File) // An unreadable file has no stage to build.
			return !slices.ContainsFunc(builds, func(b build) bool { return b.file == c.File && buildsOn(string(text), b.target, image) })
		})
	})
}

func buildsIn(runs []action.Run) (builds []build) {
	for _, run := range runs {
		if strings.HasPrefix(run.Uses, "docker/build-push-action@") {
			file := cmp.Or(run.With["file"], path.Join(run.With["context"], "Dockerfile"))
			builds = append(builds, build{path.Clean(file), run.With["target"]})
		}
		for _, command := range workflow.Split(run.Script, run.Dir) {
			if start := buildCommand.FindString(command.Text); start != "" {
				builds = append(builds, buildOf(command.Dir, arguments(command.Text[len(start):])))
			}
		}
	}
	return builds
}

// arguments splits the end of a command into words without their quotes. It gives none for a pipe, or for a command whose failure is caught.
func arguments(text string) (words []string) {
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return nil
		}
		words = append(words, strings.NewReplacer(`"`, "", "'", "").Replace(text[word.Pos().Offset():word.End().Offset()]))
	}
	return words
}

// buildOf reads the arguments of a command that starts in dir. If it builds nothing, or its context cannot be told, the build has no file.
func buildOf(dir string, words []string) build {
	options := map[string]string{}
	var contexts []string
	for i := 0; i < len(words); i++ {
		name, value, hasValue := strings.Cut(words[i], "=")
		switch {
		case !strings.HasPrefix(name, "-"):
			contexts = append(contexts, words[i])
		case hasValue || slices.Contains(switches, name) || i+1 == len(words):
			options[name] = value
		default:
			i++
			options[name] = words[i]
		}
	}
	_, onlyChecks := options["--check"]
	if len(contexts) != 1 || onlyChecks || options["--call"] != "" {
		return build{}
	}
	file := cmp.Or(options["-f"], options["--file"], path.Join(contexts[0], "Dockerfile"))
	return build{path.Join(dir, file), options["--target"]}
}
