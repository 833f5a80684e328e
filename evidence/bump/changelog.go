package bump

import (
	"io/fs"
	"path"
	"strings"

	"autonom/evidence/lazy"
)

const versionPattern = `\d+(?:\.\d+)+(?:-?(?i:alpha|beta|rc|pre|dev|next|canary|[ab]\d)[\w.]*|\.post\d+)?`

var (
	releaseTag  = lazy.Compile(`^(?:(.*?)[-_@/])??[vV]?\.?(\d+(?:\.\d+)*(?:[-+.]?[A-Za-z][\w.-]*)?)$`)
	majorSuffix = lazy.Compile(`[/.]v\d+$`)

	changelogName = lazy.Compile(`(?i)^(change[-_]?logs?|changes|(version[-_]?)?history|news|releases?([-_ ]?notes)?|whats[-_]?new)([-_.][\w.-]*)?$`)
	changelogDir  = lazy.Compile(`(?i)^(docs?|change[-_]?logs?|release[-_]?notes)$`)
	versionFile   = lazy.Compile(`^v?(` + versionPattern + `)\.(md|txt|rst)$`)

	underline    = lazy.Compile(`^(={3,}|-{3,}|~{3,}|\^{3,}|\+{3,})\s*$`)
	date         = lazy.Compile(`\b\d{4}[-/]\d\d?[-/]\d\d?\b|\b\d\d?[./]\d\d?[./]\d{4}\b|(?i:(\b\d\d? )?\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?( \d\d?(st|nd|rd|th)?)?,? \d{4})`)
	versionIn    = lazy.Compile(`^(.*?)[vV]?(` + versionPattern + `)(.*)`)
	majorHeading = lazy.Compile(`^#+ +(?:[vV]|Version )(\d+)\b`)
	versionTag   = lazy.Compile(`(?i)\b(versions?|released?|changes|changelog|notes|what'?s|new|in|for|patch|minor|major|tag)\b`)
)

// changelogs reads the changelogs in a package's root and its documentation, or failing those its README.
func changelogs(pkg fs.FS, name string) []section {
	if pkg == nil {
		return nil
	}
	var found, readme []section
	// What cannot be read shows as missing notes.
	_ = fs.WalkDir(pkg, ".", func(file string, entry fs.DirEntry, _ error) error {
		if entry == nil || entry.IsDir() && file != "." && !changelogDir.MatchString(entry.Name()) {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || notProse.MatchString(entry.Name()) {
			return nil
		}
		read := func() string { text, _ := readText(pkg, file); return text }
		if m := versionFile.FindStringSubmatch(entry.Name()); m != nil {
			found = append(found, section{m[1], plain(file), read()})
		} else if changelogName.MatchString(entry.Name()) {
			found = append(found, sections(read(), name, plain(file))...)
		} else if strings.EqualFold(strings.TrimSuffix(file, path.Ext(file)), "readme") {
			readme = sections(read(), name, plain(file))
		}
		return nil
	})
	if len(found) == 0 {
		return readme
	}
	return found
}

// sections cuts a text at each heading that names a version of the package.
func sections(text, name, from string) []section {
	var found []section
	lines := strings.Split(strings.ReplaceAll(text, "\r", ""), "\n")
	version, start, depth, fenced := "", 0, 0, false
	cut := func(end int, next string) {
		if version != "" {
			found = append(found, section{version, from, strings.Join(lines[start:end], "\n")})
		}
		version, start = next, end+1
	}
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		// A text that was cut short may leave a fence open, so a second-level heading counts inside one.
		if fenced && !strings.HasPrefix(line, "##") || line == "" || line[0] == ' ' || line[0] == '\t' || linkTarget.MatchString(line) {
			continue
		}
		marked := line[0] == '#' || line[0] == '=' || i+1 < len(lines) && underline.MatchString(lines[i+1])
		if v, rest := headingVersion(line, name, marked); v != "" {
			cut(i, v)
			lines[i], depth, fenced = rest, depthOf(line), false
			if rest != "" {
				start = i
			}
		} else if marked && wording(markup(line)) == "unreleased" || startsOtherMajor(line, version, depth) {
			cut(i, "")
		}
	}
	cut(len(lines), "")
	return found
}

func depthOf(heading string) int { return len(heading) - len(strings.TrimLeft(heading, "#")) }

// startsOtherMajor reports whether a line is a heading such as "## v4: what's new", and no part of the section of a version at some depth.
func startsOtherMajor(line, version string, depth int) bool {
	m := majorHeading.FindStringSubmatch(line)
	return m != nil && depthOf(line) <= depth && !strings.HasPrefix(version, m[1]+".")
}

// headingVersion gives the version that a line introduces, and what else the line says.
// A line that is not marked as a heading must set the version apart by punctuation.
func headingVersion(line, name string, marked bool) (version, rest string) {
	if !strings.ContainsAny(line, "0123456789") {
		return "", ""
	}
	m := versionIn.FindStringSubmatch(date.ReplaceAllString(strings.ReplaceAll(markup(line), "`", ""), ""))
	if m == nil {
		return "", ""
	}
	before := strings.Trim(versionTag.ReplaceAllString(m[1], ""), " #=*_-+[]():,/@.–—")
	if word.MatchString(before) && (!marked || !isNamed(name, before)) || strings.HasPrefix(m[3], ".x") {
		return "", ""
	}
	rest = strings.TrimLeft(m[3], " *_]")
	if !marked && rest != "" && !strings.ContainsAny(string([]rune(rest)[0]), ":-–—(/,") {
		return "", ""
	}
	rest = strings.Trim(rest, " #=*_-[]():,/–—")
	if !strings.Contains(rest, " ") {
		rest = ""
	}
	return m[2], rest
}
