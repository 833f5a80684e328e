package githubtest

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// A Role is a user's access to one repository.
type Role string

// GitHub's roles. A user who was given none has None.
const (
	Admin    Role = "admin"
	Maintain Role = "maintain"
	Write    Role = "write"
	Triage   Role = "triage"
	Read     Role = "read"
	None     Role = "none"
)

var userRoutes = []route{
	{"GET /users/{username}", "", getUser},
	{"GET " + repoPath + "/collaborators/{username}/permission", "metadata=read", getPermission},
}

type user struct {
	id      int64
	login   string
	kind    string
	deleted bool
}

// SetRole gives a user a role. A user exists once any verb has named the login.
func (r *Repo) SetRole(login string, role Role) {
	r.s.locked(func() { r.roles[r.s.user(login)] = role })
}

// AddBot makes login an account of type Bot. Ending in "[bot]" does not.
func (s *Server) AddBot(login string) {
	s.locked(func() { s.user(login).kind = "Bot" })
}

// DeleteUser deletes an account. Looking it up answers 404, and what it wrote
// has a null user, or the user "ghost" where the API does not allow null.
func (s *Server) DeleteUser(login string) {
	s.locked(func() { s.user(login).deleted = true })
}

// UserID returns an account's numeric id.
func (s *Server) UserID(login string) int64 {
	return read(s, func() int64 { return s.user(login).id })
}

func (s *Server) user(login string) *user {
	if login == "" {
		panic("githubtest: a story verb needs the login of whoever acts")
	}
	key := strings.ToLower(login)
	if s.users[key] == nil {
		s.users[key] = &user{id: s.nextID(), login: login, kind: "User"}
	}
	return s.users[key]
}

func (c *call) namedUser() *user {
	if u := c.s.users[strings.ToLower(c.params["username"])]; u != nil && !u.deleted {
		return u
	}
	return nil
}

func getUser(c *call) reply {
	u := c.namedUser()
	if u == nil {
		return notFound()
	}
	o := c.s.userJSON(u)
	maps.Copy(o, object{
		"name": nil, "bio": nil, "blog": nil, "company": nil, "email": nil, "hireable": nil, "location": nil,
		"followers": 0, "following": 0, "public_gists": 0, "public_repos": 0,
		"created_at": stamp(c.s.started), "updated_at": stamp(c.s.started),
	})
	return answer(http.StatusOK, o)
}

func getPermission(c *call) reply {
	u := c.namedUser()
	if u == nil {
		return failure(http.StatusNotFound, c.params["username"]+" is not a user")
	}
	role := cmp.Or(c.repo.roles[u], None)
	permission := cmp.Or(map[Role]Role{Maintain: Write, Triage: Read}[role], role)
	if role == None {
		role = ""
	}
	collaborator := c.s.userJSON(u)
	collaborator["role_name"] = role
	return answer(http.StatusOK, object{"permission": permission, "role_name": role, "user": collaborator})
}

// association is the same for every role, so it tells nothing about write access.
func (r *Repo) association(login string) string {
	if cmp.Or(r.roles[r.s.user(login)], None) == None {
		return "NONE"
	}
	return "COLLABORATOR"
}

// authorJSON is for fields that may be null.
func (s *Server) authorJSON(login string) any {
	if u := s.user(login); !u.deleted {
		return s.userJSON(u)
	}
	return nil
}

func (s *Server) userJSON(u *user) object {
	if u.deleted {
		u = &user{id: 10137, login: "ghost", kind: "User"}
	}
	login := url.PathEscape(u.login)
	api := s.URL + "/users/" + login
	o := object{
		"id": u.id, "node_id": nodeID("U", u.id), "login": u.login, "type": u.kind, "site_admin": false, "user_view_type": "public",
		"url": api, "html_url": s.URL + "/" + login, "avatar_url": s.URL + "/" + login + ".png", "gravatar_id": "",
	}
	addLinks(o, api, "events followers following gists organizations received_events repos starred subscriptions")
	return o
}

// addLinks fills in URL fields that the API requires and that lead nowhere here.
func addLinks(o object, base, names string) {
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = base + "/" + name
	}
}
