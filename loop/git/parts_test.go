package git_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"autonom/loop/git"
)

func oidOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// serveWithLFS serves the repositories in dir, and gives out each of the stored objects by its hash.
func serveWithLFS(t *testing.T, dir string, stored files) string {
	mux := http.NewServeMux()
	mux.Handle("/", &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}})
	mux.HandleFunc("GET /store/{oid}", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Signed" {
			fmt.Fprint(w, stored[r.PathValue("oid")])
		}
	})
	mux.HandleFunc("POST /team/shop.git/info/lfs/objects/batch", func(w http.ResponseWriter, r *http.Request) {
		var batch struct{ Objects []map[string]any }
		check(json.NewDecoder(r.Body).Decode(&batch))
		for _, o := range batch.Objects {
			if r.Header.Get("Authorization") == "Bearer "+secret {
				o["actions"] = map[string]any{"download": map[string]any{"href": fmt.Sprint("http://", r.Host, "/store/", o["oid"]), "header": files{"Authorization": "Signed"}}}
			}
		}
		check(json.NewEncoder(w).Encode(batch))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func TestPartsComeFromTheRemotesOwnServerAlone(t *testing.T) {
	dir := t.TempDir()
	address := serveWithLFS(t, dir, files{oidOf("logo"): "logo", oidOf("true"): "fake"})
	pointer := func(content string) string {
		return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oidOf(content), len(content))
	}
	f := newFixture(t, files{".gitattributes": "*.bin filter=lfs\n", "logo.bin": pointer("logo"), "swapped.bin": pointer("true")})
	script := ""
	for name, url := range map[string]string{
		"relative": "../relative.git", "scp": "git@127.0.0.1:team/scp.git", "absolute": address + "/team/absolute",
		"elsewhere": strings.Replace(address, "127.0.0.1", "localhost", 1) + "/team/elsewhere.git", "local": dir + "/team/local.git",
	} {
		script += fmt.Sprintf(`git init -q %[1]s && echo %[1]s >%[1]s/code && git -C %[1]s add code && git -C %[1]s commit -qm lib
git clone -q --bare %[1]s %[3]s/team/%[1]s.git && git add %[1]s 2>/dev/null
git config -f .gitmodules submodule.a.%[1]s.path %[1]s && git config -f .gitmodules submodule.a.%[1]s.url %[2]s
`, name, url, dir)
	}
	sh(t, f.dir, script+"git add .gitmodules && git commit -qm parts && git clone -q --bare . "+dir+"/team/shop.git")

	remote := git.Remote{URL: address + "/team/shop.git", Header: "Authorization: Bearer " + secret}
	f.mirror = must(git.OpenMirror(t.Context(), t.TempDir()))
	commit := must(f.mirror.Fetch(t.Context(), remote, "HEAD"))
	err := f.mirror.FetchParts(t.Context(), remote, commit)
	tree := f.tree(commit)
	equal(t, tree.Unfetched(append(tree.Submodules(), tree.LFSPointers()...)), []string{"elsewhere", "local", "swapped.bin"})
	equal(t, strings.Count(fmt.Sprint(err), "\n"), 2)
	equal(t, sh(t, f.worktree(commit).Dir, "cat relative/code scp/code absolute/code logo.bin"), "relative\nscp\nabsolute\nlogo")
}
