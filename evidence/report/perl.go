package report

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// perlErrors keeps what Test::More writes to the standard error about each failed test.
type perlErrors struct {
	byName map[string]*Log
	open   *Log
}

var perlPlace = lazy.Compile(`(?m)^at (.+) line (\d+)\.\n`)

func (e *perlErrors) line(line []byte) {
	text, isComment := bytes.CutPrefix(bytes.TrimSpace(line), []byte("#"))
	text = bytes.TrimSpace(text)
	name, starts := bytes.CutPrefix(text, []byte("Failed test"))
	switch {
	case !isComment || bytes.HasPrefix(text, []byte("Looks like")):
		e.open = nil
	case starts:
		key := strings.TrimSuffix(strings.TrimPrefix(string(name), " '"), "'")
		e.open = nil
		if len(e.byName) < maxOpenOutputs && len(key) <= maxName && e.byName[key] == nil {
			e.open = (&Log{Limit: maxName})
			if e.byName == nil {
				e.byName = map[string]*Log{}
			}
			e.byName[key] = e.open
		}
	case e.open != nil:
		_, _ = e.open.Write(append(text, '\n'))
	}
}

// apply explains the failed tests that nothing else has explained.
func (e *perlErrors) apply(r *Report, place Place) {
	for id, t := range r.Tests {
		name := id.Name
		if i := strings.LastIndex(name, " > "); i >= 0 && e.byName[name] == nil {
			name = name[i+len(" > "):]
		}
		log := e.byName[name]
		if log == nil || t.Status != evidence.Failed || t.Output != "" || r.budget.output > maxAllOutput {
			continue
		}
		t.Output = log.String()
		if m := perlPlace.FindStringSubmatch(t.Output); m != nil {
			t.File = place.Rel(m[1])
			t.Line, _ = strconv.Atoi(m[2])
		}
		t.Message = cmp.Or(t.Message, oneLine(perlPlace.ReplaceAllString(t.Output, "")))
		r.budget.output += len(t.Output)
		r.Tests[id] = t
	}
}
