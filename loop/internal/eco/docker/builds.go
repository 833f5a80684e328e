package docker

// This file finds the workflows that build an image.

import (
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/eco/workflow"
)

var buildCommand = lazy.Compile(`\b(docker|podman|buildah)( buildx| image)? (build|bud)\b|\b(docker/build-push-action|redhat-actions/buildah-build)@`)

// building lists the workflows that build every file in which an image moves.
func building(tree *git.Tree, image string, changes []deps.Change) []string {
	recipes := slices.DeleteFunc(slices.Clone(tree.Paths()), func(file string) bool { return !deps.IsDockerfile(file) })
	words := workflow.ReadWords(tree)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(words)), func(name string) bool {
		built := builtBy(words[name], recipes)
		return slices.ContainsFunc(changes, func(c deps.Change) bool {
			return c.Ecosystem == "docker" && c.Name == image && !slices.Contains(built, c.File)
		})
	})
}

// builtBy picks the Dockerfiles that a workflow names, by themselves or by their folder. A build that names none takes the one at the top.
func builtBy(words, recipes []string) []string {
	if !buildCommand.MatchString(strings.Join(words, " ")) {
		return nil
	}
	names := func(file string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return path.Clean(word) == strings.TrimPrefix(file, ".") })
	}
	named := slices.DeleteFunc(slices.Clone(recipes), func(file string) bool {
		// The command's own name is no folder.
		byFolder := path.Base(file) == "Dockerfile" && path.Dir(file) != "docker" && names(path.Dir(file))
		return !names(file) && !byFolder
	})
	if len(named) == 0 {
		return []string{"Dockerfile"}
	}
	return named
}
