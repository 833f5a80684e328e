package githubtest

import (
	"net/url"
	"slices"
	"strings"
)

const labelColor = "ededed"

type label struct {
	id   int64
	name string
}

// Label adds a label, whatever the user's role. Names ignore case, and the
// repository keeps the spelling that it saw first.
func (r *Repo) Label(by string, number int, name string) {
	r.s.act(func() {
		if i := r.mustIssue(number); !i.hasLabel(name) {
			i.Labels = append(i.Labels, r.label(name).name)
			r.labelChanged("labeled", by, i, name)
		}
	})
}

// Unlabel removes a label, if the issue has it.
func (r *Repo) Unlabel(by string, number int, name string) {
	r.s.act(func() {
		if i := r.mustIssue(number); i.hasLabel(name) {
			i.Labels = slices.DeleteFunc(i.Labels, sameLabel(name))
			r.labelChanged("unlabeled", by, i, name)
		}
	})
}

func sameLabel(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(name, other) }
}

func (i *issue) hasLabel(name string) bool { return slices.ContainsFunc(i.Labels, sameLabel(name)) }

// label finds or creates a label.
func (r *Repo) label(name string) label {
	for _, l := range r.labels {
		if strings.EqualFold(l.name, name) {
			return l
		}
	}
	l := label{r.s.nextID(), name}
	r.labels = append(r.labels, l)
	return l
}

func (r *Repo) labelChanged(action, by string, i *issue, name string) {
	r.addEvent(i, action, by, object{"label": object{"name": r.label(name).name, "color": labelColor}})
	r.emitIssue(action, by, i, object{"label": r.labelJSON(name)})
}

func (r *Repo) labelJSON(name string) object {
	l := r.label(name)
	return object{
		"id": l.id, "node_id": nodeID("LA", l.id), "url": r.apiURL() + "/labels/" + url.PathEscape(l.name),
		"name": l.name, "color": labelColor, "description": "", "default": false, "archived_at": nil, "archived_by": nil,
	}
}
