package githubtest

import (
	"fmt"
	"net/http"
	"strings"

	"autonom/evidence/lazy"
)

// Rename gives the repository a new name, or with another owner transfers it. Its old
// addresses redirect. The exported fields change, so nothing may read them meanwhile.
func (r *Repo) Rename(by, fullName string) {
	s := r.s
	s.act(func() {
		name, key, old := repoName.FindStringSubmatch(fullName), strings.ToLower(fullName), strings.ToLower(r.FullName)
		if name == nil || s.repos[key] != nil && key != old {
			panic(fmt.Sprintf("githubtest: %q must be of the form owner/name, and not taken", fullName))
		}
		action, changes := "renamed", object{"repository": object{"name": object{"from": r.Name}}}
		if !strings.EqualFold(r.Owner, name[1]) {
			action, changes = "transferred", object{"owner": object{"from": object{"organization": s.userJSON(s.user(r.Owner))}}}
		}
		delete(s.repos, old)
		s.repos[key], s.formerNames[old] = r, r
		r.Owner, r.Name, r.FullName, r.CloneURL = name[1], name[2], fullName, s.URL+"/"+fullName+".git"
		s.user(r.Owner).kind = "Organization"
		r.emit("repository", action, by, object{"changes": changes})
	})
}

// Delete deletes the repository. A test can still read what it held.
func (r *Repo) Delete(by string) {
	r.s.act(func() {
		delete(r.s.repos, strings.ToLower(r.FullName))
		r.deleted = true
		r.emit("repository", "deleted", by, object{})
	})
}

// Archive makes the repository read-only for the App.
func (r *Repo) Archive(by string) {
	r.s.act(func() {
		r.archived = true
		r.emit("repository", "archived", by, object{})
	})
}

var pathByID = lazy.Compile(`^/repositories/(\d+)(/.*)?$`)

// byName respells a request for /repositories/ID as one for /repos/OWNER/NAME.
func (s *Server) byName(req *http.Request) *http.Request {
	m := pathByID.FindStringSubmatch(req.URL.EscapedPath())
	if m == nil {
		return req
	}
	name := "-/" + m[1] // no repository's, so that the route answers 404
	for _, r := range s.repos {
		if fmt.Sprint(r.ID) == m[1] {
			name = r.FullName
		}
	}
	named := req.Clone(req.Context())
	named.URL.RawPath = "/repos/" + name + m[2]
	named.URL.Path = "/repos/" + name + strings.TrimPrefix(req.URL.Path, "/repositories/"+m[1])
	return named
}

// redirect sends the call to another path, with its query.
func (c *call) redirect(path string) reply {
	status, to := http.StatusTemporaryRedirect, c.s.URL+path
	if c.req.Method == http.MethodGet {
		status = http.StatusMovedPermanently
	}
	if query := c.req.URL.RawQuery; query != "" {
		to += "?" + query
	}
	rep := answer(status, object{"message": "Moved Permanently", "url": to, "documentation_url": docsURL})
	rep.header.Set("Location", to)
	return rep
}

// redirectToID answers a REST request for a former name.
func (c *call) redirectToID() reply {
	rest := strings.Split(c.req.URL.EscapedPath(), "/")[4:] // after /repos/OWNER/NAME
	return c.redirect(strings.Join(append([]string{"/repositories", fmt.Sprint(c.repo.ID)}, rest...), "/"))
}
