package githubtest

import (
	"fmt"
	"maps"
	"time"
)

// An event is one line of an issue's history.
type event struct {
	id      int64
	kind    string
	actor   string
	created time.Time
	details object
}

func (r *Repo) addEvent(i *issue, kind, actor string, details object) {
	i.events = append(i.events, event{r.s.nextID(), kind, actor, time.Now(), details})
}

func (r *Repo) eventJSON(e event) object {
	o := object{
		"id": e.id, "node_id": nodeID("E", e.id), "url": fmt.Sprintf("%s/issues/events/%d", r.apiURL(), e.id),
		"event": e.kind, "actor": r.s.userJSON(r.s.user(e.actor)), "created_at": stamp(e.created),
		"commit_id": nil, "commit_url": nil, "performed_via_github_app": nil,
	}
	maps.Copy(o, e.details)
	return o
}
