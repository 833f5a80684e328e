package jvm

// This file leaves out the modules of a detected Maven build whose dependencies the registry does not have.

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

// lacksArtifact matches Maven's word that a module needs what no repository has. A download that merely failed does not match.
var lacksArtifact = lazy.Compile(`(?m)^\[ERROR\] Failed to execute goal .*?on project ([\w.-]+): .*(?:Could not find artifact|was not found in)`)

// unbuildable gives the folders of the modules that a log names so. It gives none if the top of the build is among them.
func unbuildable(tree *git.Tree, b build, log string) (dirs []string) {
	for _, m := range lacksArtifact.FindAllStringSubmatch(log, -1) {
		dir := moduleNamed(tree, b, m[1])
		if dir == "" || dir == b.dir {
			return nil
		}
		dirs = append(dirs, dir)
	}
	return slices.Compact(dirs)
}

// moduleNamed gives the folder of the module that makes an artifact, or "".
func moduleNamed(tree *git.Tree, b build, artifact string) string {
	for _, file := range tree.Named("pom.xml") {
		var pom struct {
			Artifact string `xml:"artifactId"`
		}
		text, _ := tree.ReadFile(file) // One that cannot be read makes nothing.
		decoder := xml.NewDecoder(bytes.NewReader(text))
		decoder.CharsetReader = charset.NewReaderLabel
		if decoder.Decode(&pom) == nil && pom.Artifact == artifact && check.Within(file, b.dir) {
			return path.Dir(file)
		}
	}
	return ""
}

// exclusions gives the value of Maven's --projects for a build without the modules that are left out.
func (k kit) exclusions() string {
	var selectors []string
	for _, dir := range k.leftOut {
		selectors = append(selectors, "!"+strings.TrimPrefix(dir, k.dir+"/"))
	}
	return strings.Join(selectors, ",")
}

// noteLeftOut tells of those modules. A change must not be what puts one among them.
func (k kit) noteLeftOut(env *check.Installed) {
	for _, dir := range k.leftOut {
		what := fmt.Sprintf("The Maven module `%s` was left out, since it needs an artifact that the registry does not have.", dir)
		env.Gaps, env.Failed, env.LeftOut = append(env.Gaps, what), append(env.Failed, check.Fault{What: what}), append(env.LeftOut, dir)
	}
}
