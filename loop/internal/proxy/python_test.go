package proxy

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestOnlyFilesThatAnIndexListsAreServed(t *testing.T) {
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "storage ", r.RequestURI, r.Header["Authorization"])
	})
	index := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, sent, _ := r.BasicAuth(); sent != password {
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.URL.Path != "/simple/a/" {
			fmt.Fprint(w, "index ", r.RequestURI)
		} else {
			fmt.Fprintf(w, `<a href="%s/a-1-py3-none-any.whl?signature=secret&amp;x#sha256=12" data-requires-python="&gt;=3">a</a>
<a href="../../files/a-2%%2Bcpu-py3-none-any.whl" data-yanked>a</a> <a href="a-3.tar.gz">a</a> <a href="file:///a-4-py3-none-any.whl">a</a>`, storage)
		}
	})
	sources := []Source{{URL: withUser(index) + "/simple"}}
	r := newRig(t, Options{}, Access{Registries: []Registry{{Name: "r", Sources: sources, Protocol: Python}, {Name: "other", Sources: sources, Protocol: Python}}})

	page := r.get("a/").body
	links := regexp.MustCompile(`href="([^"#]*)`).FindAllStringSubmatch(page, -1)
	if len(links) != 3 || regexp.MustCompile(`secret|http|`+password).MatchString(page) ||
		!strings.Contains(page, `#sha256=12" data-requires-python="&gt;=3"`) || !strings.Contains(page, "data-yanked") {
		t.Fatalf("the page is:\n%s", page)
	}
	for i, want := range []string{"storage /a-1-py3-none-any.whl?signature=secret&x[]", "index /files/a-2%2Bcpu-py3-none-any.whl"} {
		if got := r.do(http.MethodGet, links[i][1], ""); got.body != want {
			t.Errorf("%s: %d %s", links[i][1], got.status, got.body)
		}
	}
	for _, path := range []string{RegistryPath + "r/-/0123/a.whl", RegistryPath + "r/a/a-4-py3-none-any.whl", strings.Replace(links[0][1], "/r/", "/other/", 1)} {
		if got := r.do(http.MethodGet, path, ""); got.status != http.StatusNotFound {
			t.Errorf("%s: %d %s", path, got.status, got.body)
		}
	}
}
