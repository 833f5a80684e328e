package githubtest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"

	"autonom/evidence/lazy"
)

var gitPath = lazy.Compile(`^/([^/]+/[^/]+)\.git/(info/refs|info/lfs/objects/batch|git-upload-pack|git-receive-pack)$`)

const flushPacket = "0000"

func packet(data string) string { return fmt.Sprintf("%04x%s", len(data)+4, data) }

// serveGit speaks git's smart HTTP protocol.
func (c *call) serveGit(fullName, endpoint string) reply {
	if endpoint == "info/lfs/objects/batch" {
		return plain(http.StatusNotFound, "Nothing is stored in Git LFS.")
	}
	service, method := endpoint, http.MethodPost
	if endpoint == "info/refs" {
		service, method = c.req.URL.Query().Get("service"), http.MethodGet
	}
	needs := map[string]string{"git-upload-pack": "contents=read", "git-receive-pack": "contents=write"}[service]
	if needs == "" || c.req.Method != method {
		c.record("unknown route")
		return plain(http.StatusNotFound, "Only smart HTTP is served.")
	}
	login, secret, _ := c.req.BasicAuth()
	c.token = c.s.liveToken(secret)
	if c.token == nil || login != "x-access-token" {
		rep := plain(http.StatusUnauthorized, "Invalid username or token.")
		rep.header.Set("WWW-Authenticate", `Basic realm="GitHub"`)
		return rep
	}
	c.repo = c.visibleRepo(fullName)
	switch {
	case !c.s.suspended.IsZero():
		return plain(http.StatusForbidden, suspendedMessage)
	case c.repo == nil:
		return plain(http.StatusNotFound, "Repository not found.")
	case !strings.EqualFold(fullName, c.repo.FullName):
		return c.redirect("/" + c.repo.FullName + ".git/" + endpoint)
	case c.repo.archived && service == "git-receive-pack":
		return plain(http.StatusForbidden, "This repository was archived so it is read-only.")
	case !c.token.permissions.allow(needs):
		return plain(http.StatusForbidden, "Write access to repository not granted.")
	}
	out, kind, err := c.runService(service)
	if err != nil && out == "" {
		return plain(http.StatusBadRequest, err.Error())
	}
	// Output beside an error is git's own refusal, which the client knows how to show.
	header := http.Header{"Content-Type": {"application/x-" + service + "-" + kind}, "Cache-Control": {"no-cache"}}
	return reply{http.StatusOK, header, []byte(out)}
}

func (c *call) runService(service string) (out, kind string, err error) {
	if c.req.Method == http.MethodGet {
		out, err = c.pipe(service, "--advertise-refs")
		if err == nil && !strings.HasPrefix(out, packet("version 2\n")) {
			out = packet("# service="+service+"\n") + flushPacket + out
		}
		return out, "advertisement", err
	}
	if c.req.Header.Get("Content-Encoding") == "gzip" {
		if c.body, err = gunzip(c.body); err != nil {
			return "", "", fmt.Errorf("decompressing the request: %w", err)
		}
	}
	if service == "git-receive-pack" {
		out, err = c.receivePack()
	} else {
		out, err = c.pipe(service)
	}
	return out, "result", err
}

// pipe hands the request's body to git's own side of the protocol.
func (c *call) pipe(service string, flags ...string) (string, error) {
	args := []string{"-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true",
		strings.TrimPrefix(service, "git-"), "--stateless-rpc"}
	cmd := c.repo.command(append(append(args, flags...), c.repo.GitDir)...)
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL="+c.req.Header.Get("Git-Protocol"))
	return run(cmd, c.body)
}

func gunzip(data []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxRequestBytes))
}

func plain(status int, text string) reply {
	return reply{status, http.Header{"Content-Type": {"text/plain; charset=utf-8"}}, []byte(text + "\n")}
}
