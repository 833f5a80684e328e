package githubtest

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"

	"autonom/evidence/lazy"
)

// A Registration is a manifest that a person confirmed in their browser.
type Registration struct {
	Org         string      `json:"-"` // empty for a user's own App
	Name        string      `json:"name"`
	URL         string      `json:"url"`
	RedirectURL string      `json:"redirect_url"`
	Public      bool        `json:"public"`
	Permissions Permissions `json:"default_permissions"`
	Events      []string    `json:"default_events"`
	Hook        struct {
		URL    string `json:"url"`
		Active bool   `json:"active"`
	} `json:"hook_attributes"`

	code string // empty once it is spent
}

// Registrations lists the manifests confirmed so far. Each of them yields the server's one App.
func (s *Server) Registrations() []Registration { return snapshot(s, &s.registrations) }

var (
	newAppPage = lazy.Compile(`^(?:/organizations/([^/]+))?/settings/apps/new$`)
	conversion = route{pattern: "POST /app-manifests/{code}/conversions"}
)

// serveManifest answers the two requests of the manifest flow, which carry no credential.
func (c *call) serveManifest() (rep reply, ok bool) {
	if m := newAppPage.FindStringSubmatch(c.req.URL.Path); m != nil && c.req.Method == http.MethodPost {
		return c.register(m[1]), true
	}
	if c.params, ok = match(conversion.pattern, c.req); ok {
		rep = c.convert()
		c.inspect(conversion, rep)
	}
	return rep, ok
}

// register plays both GitHub's page and the person who confirms it.
func (c *call) register(org string) reply {
	r := Registration{Org: org, code: rand.Text()}
	form, _ := url.ParseQuery(string(c.body))
	if json.Unmarshal([]byte(form.Get("manifest")), &r) != nil || r.URL == "" || r.RedirectURL == "" || r.Hook.URL == "" {
		return failure(http.StatusUnprocessableEntity, "Invalid GitHub App configuration")
	}
	c.s.registrations = append(c.s.registrations, r)
	query := url.Values{"code": {r.code}, "state": {c.req.URL.Query().Get("state")}}
	return reply{status: http.StatusFound, header: http.Header{"Location": {r.RedirectURL + "?" + query.Encode()}}}
}

func (c *call) convert() reply {
	for i, r := range c.s.registrations {
		if r.code == c.params["code"] {
			c.s.registrations[i].code = ""
			app := c.s.appJSON(AppSlug)
			app["pem"], app["webhook_secret"] = string(c.s.PrivateKey), c.s.WebhookSecret
			app["client_id"], app["client_secret"] = "Iv1."+rand.Text(), rand.Text()
			return answer(http.StatusCreated, app)
		}
	}
	return notFound()
}
