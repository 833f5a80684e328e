// Package viewer shows runs and the report as web pages.
//
// It only reads, and only for the operator's token or, for one run, that run's signed link. Its pages
// have no script and load nothing. It does not encrypt: that is for the proxy in front of the server.
package viewer

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"autonom/app/internal/history"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/tally"
	"autonom/templates"
)

var pages = template.Must(template.New("").Funcs(template.FuncMap{
	"words":   tally.Words[evidence.Verdict],
	"reason":  tally.Words[evidence.StopReason],
	"visible": card.Visible,
	"bytes":   func(n int) string { return humanize.IBytes(uint64(n)) },
	"time":    func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") },
	"lines":   diffLines,
}).ParseFS(templates.FS, "viewer/*.html.tmpl"))

// style is in every page, and is all that the policy allows.
var style, policy = func() (template.CSS, string) {
	css, err := templates.FS.ReadFile("viewer/style.css.tmpl")
	if err != nil {
		panic(err)
	}
	sum := sha256.Sum256(css)
	return template.CSS(css), "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) +
		"'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
}()

type viewer struct {
	Access
	history *history.History
	log     *slog.Logger
}

// A visit is a request that was let in.
type visit struct {
	*http.Request
	w      http.ResponseWriter
	status int
	// Key and Expires are those of the link that opened the page. They are zero for the operator.
	Key     string
	Expires time.Time
}

// A refusal is an answer that is no fault of the server's.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

var errNotFound = refusal{http.StatusNotFound, "There is no such page. Logs and diffs are kept for 30 days."}

// Mount adds the viewer's pages to mux, unless nobody may look.
func Mount(mux *http.ServeMux, access Access, h *history.History, log *slog.Logger) {
	v := &viewer{access, h, log}
	if access.Token != "" {
		mux.Handle("GET /{$}", v.guard(home))
		mux.Handle("GET /runs", v.guard(v.runs))
		mux.Handle("GET /report", v.guard(v.report))
	}
	if access.Token != "" || access.URL != "" {
		mux.Handle("GET /runs/{run}", v.guard(v.run))
		mux.Handle("GET /runs/{run}/{output}", v.guard(v.output))
	}
}

func (v *viewer) guard(page func(visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
			"X-Content-Type-Options": "nosniff", "X-Robots-Tag": "noindex, nofollow", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		in, err := v.admit(w, r)
		if err == nil {
			err = page(in)
		}
		if errors.Is(err, history.ErrNoRun) {
			err = errNotFound
		}
		if no, ok := errors.AsType[refusal](err); ok {
			v.refuse(in, no)
		} else if err != nil && r.Context().Err() == nil {
			v.log.Error("a page of the viewer failed", "page", r.Pattern, "error", err)
			v.refuse(in, refusal{http.StatusInternalServerError, "This page could not be made. The server's log says why."})
		}
	}
}

// refuse gives a page that leads back, to a visitor who may see another.
func (v *viewer) refuse(in visit, no refusal) {
	in.status = no.status
	if in.Key == "" && !v.isOperator(in.Request) || in.show("refusal", http.StatusText(no.status), no.text) != nil {
		http.Error(in.w, no.text, no.status)
	}
}

// repos lists the repositories to choose from, and spells the chosen one as the list does.
func (in visit) repos(h *history.History) (all []string, chosen string, err error) {
	all, err = h.Repos(in.Context())
	chosen = in.FormValue("repo")
	if err != nil || chosen == "" {
		return all, "", err
	}
	i := slices.IndexFunc(all, func(name string) bool { return strings.EqualFold(name, chosen) })
	if i < 0 {
		return nil, "", refusal{http.StatusNotFound, "No repository of this name has had a run."}
	}
	return all, all[i], nil
}

// admit decides before anything is read, so a refusal does not tell whether a run exists.
func (v *viewer) admit(w http.ResponseWriter, r *http.Request) (visit, error) {
	in, run, key := visit{Request: r, w: w, status: http.StatusOK}, r.PathValue("run"), r.URL.Query().Get("key")
	switch expires := v.expiry(run, key); {
	case !isText(run + r.FormValue("before")): // PostgreSQL would fail on it
		return in, errNotFound
	case v.isOperator(r):
	case time.Now().Before(expires):
		in.Key, in.Expires = key, expires
	case !expires.IsZero():
		return in, refusal{http.StatusGone, "This link has expired. The operator of this server can still show the run: autonom show " + run}
	case v.Token == "" || run != "" && key != "":
		return in, refusal{http.StatusNotFound, "This link opens no run. Use the whole link from the card."}
	default:
		w.Header().Set("WWW-Authenticate", `Basic realm="autonom", charset="UTF-8"`)
		return in, refusal{http.StatusUnauthorized, "Sign in with any name, and the operator's token as the password."}
	}
	return in, nil
}

func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl) }

// home redirects by a relative address, which http.Redirect would make absolute.
func home(in visit) error {
	in.w.Header().Set("Location", "runs")
	in.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// show writes a whole page or nothing. Its links are relative, so a proxy may serve the viewer under any path.
func (in visit) show(name, title string, data any) error {
	var page bytes.Buffer
	if err := pages.ExecuteTemplate(&page, name+".html.tmpl", map[string]any{
		"Name": name, "Title": title, "Style": style, "Key": in.Key, "Expires": in.Expires, "Page": data, "Run": in.PathValue("run"),
		"Root": strings.Repeat("../", strings.Count(in.Pattern, "/")-1),
	}); err != nil {
		return err
	}
	in.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if in.Key == "" {
		// Going back, a browser shows a form as it was left, beside a list that it does not describe. A changed cookie makes it load the page again.
		http.SetCookie(in.w, &http.Cookie{Name: "autonom-page", Value: rand.Text(), Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	}
	in.w.WriteHeader(in.status)
	_, _ = page.WriteTo(in.w) // the reader may have gone
	return nil
}
