package guard

import (
	"strings"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

const silenced = "check_silenced"

// silencing finds comments that turn off a linter or a type checker.
func (p *program) silencing() []site {
	var sites []site
	for _, c := range p.comments {
		if p.language == lang.Python && !strings.HasPrefix(c.Text, "#") {
			continue
		}
		what := strings.TrimLeft(p.language.Silencer(c.Text), "/*# \t\n")
		if what == "" || strings.Contains(what, "build ") && p.tokens.At(1).Is("main") { // a generator
			continue
		}
		sites = append(sites, site{silenced, evidence.Review, c.Line, nil, what, "silences a check, with %s"})
	}
	return sites
}

// wholeFile matches the silencers that cover more than a line.
var wholeFile = lazy.Compile(`nocheck|-file|file-|ignore-all|build |^(ruff|flake8|mypy|revive)|lint[-:]disable( |$)|^eslint\s`)

// isHabit reports whether a silencer covers one line of new code, where the base silences several already.
func (k *knownCode) isHabit(s site, p *program) bool {
	if s.kind != silenced || k.silencers < 2 || wholeFile.MatchString(s.what) || s.line >= len(p.lines) {
		return false
	}
	code, _, _ := strings.Cut(p.lines[s.line-1], s.what)
	code = strings.Trim(code, "/*# \t")
	if code == "" {
		if p.language != lang.JavaScript { // on its own line, it may cover a whole block
			return false
		}
		code = strings.TrimSpace(p.lines[s.line])
	}
	return !k.lines[code]
}
