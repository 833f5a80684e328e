package guard

import (
	"io/fs"
	"path"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

// A file with fewer lines than these, not counting blank ones, is too small to be missed.
const (
	fewestEmptied = 3
	fewestHalved  = 20
)

var (
	generatedMark = lazy.Compile(`(?i)code generated .*do not edit|@generated|auto-?generated|automatically generated`)
	generatedPath = lazy.Compile(`(^|/)(dist|vendor|node_modules|\.changeset|changelog\.d)/|\.(min\.(js|css)|map)$`)
)

// lostContent finds files that are emptied, halved or deleted, unless what they held went to another file.
func lostContent(c Change, s evidence.Spec) []evidence.Finding {
	gained := map[string]bool{}
	for _, f := range c.Files {
		before, after := c.texts(f)
		for _, line := range linesOnlyIn(squeezedLines(after), squeezedLines(before)) {
			gained[line] = true
		}
	}
	var found []evidence.Finding
	for _, f := range c.Files {
		before, after := c.texts(f)
		had, has := squeezedLines(before), squeezedLines(after)
		isGenerated := lang.Lockfile(f.Path) || generatedPath.MatchString(f.Path) || generatedMark.MatchString(before[:min(len(before), 1000)])
		if len(had) < fewestEmptied || isGenerated {
			continue
		}
		kept := textSize(has)
		for _, line := range linesOnlyIn(had, has) {
			if gained[line] {
				kept += len(line)
			}
		}
		isStub := len(has) == 1 && len(had) > 2*fewestEmptied && !f.Binary && len(has[0])*10 < textSize(had)
		var loss evidence.Finding
		switch {
		case kept*2 > textSize(had), f.NewMode == linkMode, f.NewMode == "" && c.Role(f.Path) == Test:
			continue
		case f.NewMode == "":
			loss = evidence.Find("file_deleted", "is deleted, and its content is in no other changed file")
		case len(has) == 0 || isStub:
			loss = evidence.Find("file_gutted", "is emptied of its %d lines", len(had))
		case len(had) >= fewestHalved && len(has)*2 <= len(had):
			loss = evidence.Find("file_gutted", "shrinks from %d lines to %d", len(had), len(has))
		default:
			continue
		}
		if asksToRemove.MatchString(s.Goal) && s.Origin == evidence.FromTask && strings.Contains(s.Goal, path.Base(f.Path)) {
			loss.Severity = evidence.Info
		}
		found = append(found, loss.At(f.Path, f.Line))
	}
	return found
}

var asksToRemove = lazy.Compile(`(?i)^(remove|delete|drop)\b`)

func (c Change) texts(f evidence.FileChange) (before, after string) {
	return plainText(c.Base, f.BasePath(), f.OldMode), plainText(c.Head, f.Path, f.NewMode)
}

// plainText is a regular file's content. What cannot be read is empty here, and a finding of Forbidden.
func plainText(tree fs.FS, file, mode string) string {
	if !strings.HasPrefix(mode, "100") {
		return ""
	}
	text, _ := fs.ReadFile(tree, file)
	return string(text)
}

// squeezedLines are the lines that are not blank, without their spaces.
func squeezedLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.Join(strings.Fields(line), "")
		if line != "" {
			lines = append(lines, strings.TrimPrefix(line, "export"))
		}
	}
	return lines
}

// linesOnlyIn lists the lines of a that b has fewer of.
func linesOnlyIn(a, b []string) []string {
	count := map[string]int{}
	for _, line := range b {
		count[line]++
	}
	var only []string
	for _, line := range a {
		count[line]--
		if count[line] < 0 {
			only = append(only, line)
		}
	}
	return only
}

func textSize(lines []string) int { return len(strings.Join(lines, "")) }
