package bump

import (
	"strings"

	"autonom/evidence/lazy"
)

var (
	// dependabotIntro starts what Dependabot says of one dependency.
	dependabotIntro = lazy.Compile("^(?:Bumps|Updates(?: the requirements on)?) (?:\\[([^\\]]+)\\]\\(\\S*\\)|`([^`]+)`|(\\S+)) (?:from|to) ")
	dependabotNotes = lazy.Compile(`^(Release notes|Changelog|Upgrade guide)$`)
	dependabotOther = lazy.Compile(`^(Commits|Vulnerabilities fixed|(Maintainer|Install script|Attestation) changes|Dependabot .*|Most Recent Ignore .*)$`)
	// renovateIntro is "owner/repository (package)".
	renovateIntro = lazy.Compile(`^([\w.-]+/[\w./-]+)(?: \((.+)\))?$`)
	summary       = lazy.Compile(`<summary>(.*?)</summary>`)
	footer        = lazy.Compile(`^(### Configuration|Dependabot will |\[!\[Dependabot|\[//\]: #)`)

	htmlBlocks = strings.NewReplacer("<h1>", "\n# ", "<h2>", "\n## ", "<h3>", "\n### ", "<h4>", "\n#### ", "<h5>", "\n#### ", "<li>", "\n- ",
		"<li>\n<p>", "\n- ", "</li>", "\n", "<p>", "\n", "</p>", "\n\n", "</h1>", "\n", "</h2>", "\n", "</h3>", "\n", "</h4>", "\n",
		"<pre", "\n```\n<pre", "</pre>", "\n```\n")
)

// pullNotes finds a dependency's notes in the body of Dependabot's or Renovate's pull request.
// Release notes that name no version are those of target.
func pullNotes(in NoteSources, target string) []section {
	const from = "the PR"
	name := in.Dependency.Name
	var found []section
	var block []string
	ours, reading, label := in.Alone, true, ""
	next := func(read bool, newLabel string) {
		text := htmlBlocks.Replace(strings.Join(block, "\n"))
		parts := sections(text, name, from)
		if len(parts) == 0 && label == "Release notes" {
			parts = []section{{target, from, text}}
		}
		found, block, reading, label = append(found, parts...), nil, read, newLabel
	}
	for line := range strings.Lines(in.PullBody[:min(len(in.PullBody), maxText)]) {
		line = strings.TrimRight(line, "\r\n")
		title := ""
		if m := summary.FindStringSubmatch(line); m != nil {
			title = plain(markup(m[1]))
		}
		if m := dependabotIntro.FindStringSubmatch(line); m != nil {
			next(false, "")
			ours = isNamed(name, m[1]+m[2]+m[3]) && isNamed(m[1]+m[2]+m[3], name)
		} else if m := renovateIntro.FindStringSubmatch(title); m != nil {
			next(true, "")
			ours = strings.EqualFold(m[2], name) || m[2] == "" && (in.Alone || isNamed(name, m[1]) || isNamed(m[1], name))
		} else if dependabotNotes.MatchString(title) {
			next(true, title)
			_, line, _ = strings.Cut(line, "</summary>")
		} else if dependabotOther.MatchString(title) || footer.MatchString(line) {
			next(false, "")
		}
		if ours && reading {
			block = append(block, line)
		}
	}
	next(false, "")
	return found
}
