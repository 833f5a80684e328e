package githubtest

import "time"

// Backdate makes all that has happened in the repositories so far seem d older. The
// installation, its tokens and limits, releases, git's own dates and past deliveries keep their times.
func (s *Server) Backdate(d time.Duration) {
	shift := func(times ...*time.Time) {
		for _, t := range times {
			if !t.IsZero() {
				*t = t.Add(-d)
			}
		}
	}
	s.locked(func() {
		for _, r := range s.repos {
			r.eachTime(shift)
		}
	})
}

func (r *Repo) eachTime(visit func(...*time.Time)) {
	visit(&r.created, &r.pushed)
	reactions := func(list []Reaction) {
		for at := range list {
			visit(&list[at].created)
		}
	}
	for _, i := range r.issues {
		visit(&i.created, &i.updated, &i.closed)
		reactions(i.reactions)
		for at := range i.events {
			visit(&i.events[at].created)
		}
		if i.pull != nil {
			for _, v := range i.pull.reviews {
				visit(&v.submitted)
			}
			for _, m := range i.pull.reviewComments() {
				visit(&m.updated)
				reactions(m.reactions)
			}
		}
	}
	for _, m := range r.comments {
		visit(&m.created, &m.updated)
		reactions(m.reactions)
	}
	for _, k := range r.checks {
		visit(&k.started, &k.completed)
	}
	for at := range r.statuses {
		visit(&r.statuses[at].created)
	}
}
