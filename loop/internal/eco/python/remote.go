package python

// This file leaves out what a project would take from git or from another address than the index.

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"

	"autonom/evidence/report"
)

var (
	// indexOption matches a line that names another index than the host's, and remoteLine one that bypasses it.
	indexOption = lazy.Compile(`(?m)^\s*(-i|--(extra-)?index-url|--trusted-host|(-f|--find-links)[ =]*https?:).*$`)
	remoteLine  = lazy.Compile(`(?m)^[^#\n]*\b(https?|ssh|git)://.*$`)
	// remoteEntry matches such a requirement in a list of pyproject.toml, with its comma.
	remoteEntry = lazy.Compile(`(?:"` + remoteName + `[^"\n]*"|'` + remoteName + `[^'\n]*')\s*,?`)
	credentials = lazy.Compile(`//[^/]*@`)
)

const remoteName = `[\w.-]+ *(?:\[[\w., -]*\])? *@ *(?:git\+)?(?:https?|ssh|git)://`

// requirementFiles gives the files that list requirements, without what leads past the index, and lists what was left out.
func (r resolution) requirementFiles() (files map[string]string, remote []string) {
	files = map[string]string{}
	for _, file := range r.want.Tree.Paths() {
		isList := path.Ext(file) == ".txt" || path.Ext(file) == ".in"
		if !isList || !strings.Contains(file, "require") && !strings.Contains(file, "constraints") {
			continue
		}
		text := indexOption.ReplaceAllString(readText(r.want.Tree, file), "")
		files[file] = remoteLine.ReplaceAllString(text, "")
		if r.lock == "" && slices.Contains(r.files, strings.TrimPrefix(file, r.project.dir+"/")) {
			remote = append(remote, remoteLine.FindAllString(text, -1)...)
		}
	}
	file := path.Join(r.project.dir, "pyproject.toml")
	text := readText(r.want.Tree, file)
	// A lockfile has to agree with its manifest, so there the list that comes of it is trimmed.
	if r.lock == "" && remoteEntry.MatchString(text) {
		files[file], remote = remoteEntry.ReplaceAllString(text, ""), append(remote, remoteEntry.FindAllString(text, -1)...)
	}
	return files, remote
}

// splitRemote takes what comes from no index out of a pinned list.
func splitRemote(pinned string) (others string, remote []string) {
	return remoteLine.ReplaceAllString(pinned, ""), remoteLine.FindAllString(pinned, -1)
}

// remoteGap words the requirements that were left out.
func remoteGap(remote []string) string {
	first := strings.Trim(credentials.ReplaceAllString(remote[0], "//"), "\"', \t\r\n")
	shown := strings.ReplaceAll(report.Clip(first, 200), "`", "")
	return fmt.Sprintf("Python dependencies that come from no index were not downloaded (%d), such as `%s`.", len(remote), shown)
}
