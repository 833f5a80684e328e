// Package convention learns a team's habits from its base: how it writes titles and commits, and what formats its code.
//
// It reads files and history, and runs nothing.
package convention

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/loop/config"
	"autonom/loop/git"
)

const (
	// History is how many commits are worth reading.
	History = 100
	// A habit is what at least minCommits of the newest people's commits have, and usual of every 100.
	// A sign-off must be nearly universal, since some people add one unasked.
	newest, minCommits, usual, universal = 30, 2, 60, 80
)

var (
	conventional = lazy.Compile(`^(?i:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\(([^()]+)\))?!?: +(.+)`)
	withArea     = lazy.Compile(`^(\w[\w./-]*)(?:, ?[\w./-]+)*: +(.+)`)
	// generated matches the subjects that git and release tools write.
	generated = lazy.Compile(`^(?:Merge |Revert "|(?:fixup|squash)! |v?\d+\.\d+\S*$)`)
	signedOff = lazy.Compile(`(?m)^Signed-off-by: `)
)

// Habits are how a repository writes titles and commits.
type Habits struct {
	style evidence.Style
	// areas holds the commits that name an area, newest first. It is empty unless most do.
	areas []area
}

type area struct {
	name  string
	files []string
}

// Learn reads the habits from the config, the files that enforce them, and the history. signer is who would sign off.
func Learn(rules config.Config, tree fs.FS, history []git.Logged, signer git.Author) (h Habits) {
	history = slices.DeleteFunc(slices.Clone(history), func(c git.Logged) bool {
		return strings.HasSuffix(c.Author, "[bot]") || generated.MatchString(subjectOf(c))
	})
	h.style.Conventional = requires(tree, conventionalSigns) || isHabit(history, usual, func(c git.Logged) bool { return conventional.MatchString(subjectOf(c)) })
	if rules.Conventional != nil {
		h.style.Conventional = *rules.Conventional
	}
	signs := requires(tree, signOffSigns) || isHabit(history, universal, func(c git.Logged) bool { return signedOff.MatchString(c.Message) })
	if rules.SignOff != nil {
		signs = *rules.SignOff
	}
	if signs {
		h.style.SignOff = signer.Name + " <" + signer.Email + ">"
	}
	switch {
	case h.style.Conventional:
		h.learnPrefixes(history, conventional)
	case rules.Conventional == nil:
		h.learnPrefixes(history, withArea)
	}
	return h
}

// learnPrefixes reads the areas and the case of the subjects that have a form, whose groups are the area and the words.
func (h *Habits) learnPrefixes(history []git.Logged, form *lazy.Regexp) {
	parts := func(c git.Logged) (name, words string) {
		if m := form.FindStringSubmatch(subjectOf(c)); m != nil {
			return m[1], m[2]
		}
		return "", ""
	}
	namesArea := func(c git.Logged) bool {
		name, _ := parts(c)
		return name != ""
	}
	if isHabit(history, usual, namesArea) {
		for _, c := range history {
			if name, _ := parts(c); name != "" {
				h.areas = append(h.areas, area{name, c.Files})
			}
		}
	}
	capitals := isHabit(history, usual, func(c git.Logged) bool {
		_, words := parts(c)
		first, _ := utf8.DecodeRuneInString(words)
		return unicode.IsUpper(first)
	})
	h.style.Lower = !capitals && (h.style.Conventional || len(h.areas) > 0)
}

func subjectOf(c git.Logged) string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

func isHabit(history []git.Logged, percent int, has func(git.Logged) bool) bool {
	history = history[:min(len(history), newest)]
	count := 0
	for _, c := range history {
		if has(c) {
			count++
		}
	}
	return count >= minCommits && count*100 >= percent*len(history)
}

// NameAreas reports whether a title depends on the files that are changed.
func (h Habits) NameAreas() bool { return len(h.areas) > 0 }

// Style is the style for a change to some files. Its area is the one under which people have changed the nearest files.
func (h Habits) Style(changed []evidence.FileChange) evidence.Style {
	votes := map[string]float64{}
	for _, a := range h.areas {
		for _, file := range a.files {
			for _, c := range changed {
				votes[a.name] += nearness(file, c.Path) / float64(len(a.files)) // A sweeping commit says little of each file.
			}
		}
	}
	style, most := h.style, 0.0
	for _, name := range slices.Sorted(maps.Keys(votes)) {
		if votes[name] > most {
			style.Area, most = name, votes[name]
		}
	}
	// A scope may be left out, but a title that is to begin with an area needs one.
	if style.Area == "" && !style.Conventional && len(h.areas) > 0 && len(changed) > 0 {
		first := changed[0].Path
		style.Area = strings.TrimPrefix(path.Dir(first), ".")
		if style.Area == "" {
			style.Area = strings.TrimSuffix(first, path.Ext(first))
		}
	}
	return style
}

func nearness(a, b string) float64 {
	switch {
	case a == b:
		return 4
	case path.Dir(a) == path.Dir(b) && path.Dir(a) != ".":
		return 1
	}
	return 0
}
