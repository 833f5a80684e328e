package docker

// This file tells which stages of a Dockerfile a build runs.

import (
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/lazy"
)

type stage struct {
	name, base string
	// sources are its base, and the stages from which it copies or mounts files.
	sources []string
}

var (
	fromLine   = lazy.Compile(`^\s*from\s+(?:--\S+\s+)*(\S+)(?:\s+as\s+(\S+))?`)
	fromOption = lazy.Compile(`[-,=]from=["']?([\w.-]+)`)
)

func stagesOf(dockerfile string) (stages []stage) {
	for line := range strings.Lines(strings.ToLower(dockerfile)) {
		if m := fromLine.FindStringSubmatch(line); m != nil {
			stages = append(stages, stage{name: m[2], base: m[1], sources: []string{m[1]}})
		} else if len(stages) > 0 && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			last := &stages[len(stages)-1]
			for _, m := range fromOption.FindAllStringSubmatch(line, -1) {
				last.sources = append(last.sources, m[1])
			}
		}
	}
	return stages
}

// buildsOn reports whether a build of the target, or else of the last stage, runs every stage that starts from an image.
// BuildKit leaves out the stages that the target does not need.
func buildsOn(dockerfile, target, image string) bool {
	stages := stagesOf(dockerfile)
	needed := map[string]bool{strings.ToLower(target): target != ""}
	used := false
	for i, s := range slices.Backward(stages) {
		isBuilt := needed[s.name] || needed[strconv.Itoa(i)] || target == "" && i == len(stages)-1
		usesImage := s.base == image || strings.HasPrefix(s.base, image+":") || strings.HasPrefix(s.base, image+"@")
		if usesImage && !isBuilt {
			return false
		}
		used = used || usesImage
		for _, source := range s.sources {
			needed[source] = needed[source] || isBuilt
		}
	}
	return used
}
