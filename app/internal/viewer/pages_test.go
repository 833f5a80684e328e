package viewer

import (
	"encoding/base64"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"autonom/app/internal/pgtest"
)

var screenshots = flag.String("screenshots", "", "a directory for pictures of the pages")

func count(selector string) string {
	return fmt.Sprintf("document.querySelectorAll(%q).length", selector)
}

func shows(text string) string { return fmt.Sprintf("document.body.textContent.includes(%q)", text) }

func textOf(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent.trim()).join(' | ')", selector)
}

func TestPagesInChromium(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) { browse(t, "") })
	t.Run("postgres", func(t *testing.T) { browse(t, pgtest.URL(t)) })
}

func browse(t *testing.T, database string) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	access := Access{Token: token, URL: server.URL + "/under", PrivateKey: privateKey}
	mux.Handle("/under/", http.StripPrefix("/under", mounted(access, seeded(t, database, pageSize+3))))
	mux.HandleFunc("/favicon.ico", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/loaded", func(http.ResponseWriter, *http.Request) { t.Error("a user's text loaded something") })
	b := newBrowser(t)

	// A reader of the card sees its run, and no way to another.
	b.open(access.Link("plain", time.Now().Add(time.Hour)))
	b.expect(`document.querySelector('.card strong').textContent`, "Verified at 9fceb02.")
	b.expect(`[...document.links].filter(a => !a.pathname.startsWith('/under/runs/plain')).length + document.forms.length`, 0)
	b.expect(count(".diff .added")+"+' '+"+count(".diff .removed"), "1 1")
	b.expect(shows("the end")+" && "+shows("Its middle is left out"), true)
	b.expect(`document.querySelector('#change .file').textContent.trim()`, "diff --git a/whole.go b/whole.go")
	b.click("#outside a")
	b.expect(shows("the end")+"+' '+document.contentType+' '+document.referrer", "true text/plain ")
	b.complaints = nil // Chromium styles plain text itself

	// The operator signs in, pages, filters and opens a run.
	b.open(strings.Replace(access.URL, "://", "://anyone:"+token+"@", 1) + "/")
	b.expect("document.title", "Runs · autonom")
	b.open(access.URL + "/runs")
	b.expect(count(".runs li"), pageSize)
	b.expect(`document.querySelector('.runs li:last-child a').textContent`, "local-6")
	b.click("[rel=next]")
	b.expect(count(".runs li")+"+' '+"+count("[rel=next]")+"+' '+"+shows("TestLocal proves nothing"), fmt.Sprint(7+len(specialRuns), " 0 true"))
	b.expect(textOf(`li:has([href="runs/stale"]) .verdict`), "was verified")
	b.expect(count(`li:has([href="runs/stale"]) .verified`), 0)
	b.expect(shows("CI is red: e2e")+" && "+shows("cast.ToIntE runs changed code")+" && "+shows("$0.06"), true)
	b.click(`[href="runs/local-1"]`)
	b.expect(count(".card"), 1)
	b.open(access.URL + "/runs/local-1/3")
	b.expect("document.body.textContent", "third")
	b.open(access.URL + "/runs?before=other-1")
	b.expect(textOf(".runs li:nth-child(-n+2) a"), "local-1 | Show the total of order 0")
	b.open(access.URL + "/runs/none")
	b.complaints = nil // of the status
	b.click("main a")
	b.eval(`document.forms[0].repo.value = 'acme/blog'; document.forms[0].verdict.value = 'blocked'`)
	b.click("button")
	b.expect(count(".runs li")+"+' '+document.forms[0].repo.value", "1 acme/blog")
	b.eval(`document.forms[0].repo.value = 'till'`)
	b.click("button")
	b.follow(func() { b.eval("history.back()") })
	b.expect(count(".runs li")+"+' '+document.forms[0].repo.value", "1 acme/blog")
	b.click(".runs a")
	b.expect(shows(hostile[:strings.IndexByte(hostile, '\n')]), true)
	b.click("header a:last-child")
	b.expect(count("figure > svg rect")+" > 10", true)

	lookAtSpecialRuns(b, access.URL)

	for _, page := range []string{"runs", "runs/plain", "runs/hostile", "runs/bump", "runs/exam", "runs/red", "report"} {
		b.open(access.URL + "/" + page)
		b.expect(count("script, img, #injected, [ontoggle], a[href^=javascript]"), 0)
		b.expect(count("h1"), 1)
		for _, width := range []int{1200, 360} {
			for scheme, background := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(17, 21, 26)"} {
				b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false})
				b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
				b.expect("getComputedStyle(document.body).backgroundColor", background)
				b.expect("document.documentElement.scrollWidth <= innerWidth", true)
				b.expect("[...document.querySelectorAll('.card table')].every(t => t.scrollWidth <= t.clientWidth)", true)
				if *screenshots != "" {
					picture := b.call("Page.captureScreenshot", object{"captureBeyondViewport": true})["data"].(string)
					name := fmt.Sprintf("%s-%s-%d.png", filepath.Base(page), scheme, width)
					check(t, os.WriteFile(filepath.Join(*screenshots, name), must(base64.StdEncoding.DecodeString(picture)), 0o644))
				}
			}
		}
	}
	if len(b.complaints) > 0 {
		t.Errorf("the console says: %v", b.complaints)
	}
	// Even markup that got in could run nothing.
	b.eval(`document.body.append(Object.assign(document.createElement('script'), {text: 'document.title = "owned"'}))`)
	b.expect("document.title", "Report · autonom")
}

func lookAtSpecialRuns(b *browser, root string) {
	b.open(root + "/runs/stale")
	b.expect(textOf(".verdict")+"+' '+"+count(".verified")+"+' '+"+shows("Stale"), "was verified 0 true")

	b.open(root + "/runs/red")
	b.expect(textOf(".verdict.stopped")+"+' '+"+count("#ci details[open]"), "stopped 1")
	b.expect(textOf("#ci pre")+".startsWith('want a note')", true)

	b.open(root + "/runs/bump")
	b.expect(textOf(".verdict"), "needs review")
	b.expect(textOf(".card table")+".includes('cast.ToIntE') && "+shows("$0.06"), true)

	b.open(root + "/runs/exam")
	b.expect(textOf("#exam strong"), "fails | passes | not run")
	b.expect(textOf("#exam li:first-child")+".includes('got 666, want 667') && "+shows("func TestExamHalf"), true)
}
