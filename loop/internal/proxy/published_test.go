package proxy

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestVersionsTellYanksAndTimes(t *testing.T) {
	const when = `"2027-01-02T03:04:05.678Z"`
	source := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"/@shop/kit": `{"time": {"unpublished": {}, "1.0.0": ` + when + `}}`,
			"/3/k/kit":   `{"vers": "0.9.0"}` + "\n" + `{"vers": "1.0.0", "yanked": true, "pubtime": ` + when + `}`,
			"/kit/":      `{"files": [{"filename": "kit-1.0.0-py3-none-any.whl", "yanked": "Broken", "upload-time": ` + when + `}, {"filename": "kit-1.0.0.tar.gz", "yanked": true}]}`,
			"/my-kit/":   `{"files": [{"filename": "my_kit-1.0.0-1-py3-none-any.whl", "yanked": false}, {"filename": "my-kit-1.0.0.tar.gz", "yanked": true}]}`,
		}[r.URL.Path])
	})
	for _, c := range []struct {
		protocol   Protocol
		name, want string
	}{
		{NPM, "@shop/kit", "2027-01-02 false "},
		{Crates, "Kit", "2027-01-02 true "},
		{Python, "kit", "2027-01-02 true Broken"},
		{Python, "my-kit", "0001-01-01 false "},
	} {
		versions, err := New(Options{}).Versions(t.Context(), Registry{Protocol: c.protocol, Sources: []Source{{URL: source}}}, c.name)
		v, listed := versions["1.0.0"]
		if got := fmt.Sprint(v.Time.Format(time.DateOnly), " ", v.Yanked, " ", v.Reason); err != nil || !listed || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}
