package proxy

// This file holds all that is particular to an npm registry.

import (
	"bytes"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var (
	scopeInPath = regexp.MustCompile(`(?:^|/)(@[^/]+)/`)
	address     = regexp.MustCompile(`https?://[^\s"'#,}\\]+`)
	// tarballPath is the end of a tarball's address on nearly every registry.
	tarballPath = regexp.MustCompile(`(/(@|%40)[^/]+)?/[^/]+/-/.+\.tgz$`)
	tarballKey  = []byte(`"tarball"`)
)

func (d download) serveNPM() error {
	if m := scopeInPath.FindStringSubmatch(d.file.Path); m != nil && d.reg.Scopes[m[1]].URL != "" {
		d.reg.Sources = []Source{d.reg.Scopes[m[1]]}
	}
	isPage := strings.Count(d.file.Path, "/") == strings.Count(d.file.Path, "@")
	switch {
	case tarballPath.MatchString("/" + d.file.Path):
		return d.keep(false, d.fromSources)
	case !isPage || d.reg.Verbatim:
		return d.pass(d.fromSources)
	}
	resp, err := d.fromSources(http.MethodGet)
	if err != nil {
		return err
	}
	page, err := readPage(resp)
	if err != nil {
		return err
	}
	parts := bytes.Split(page, tarballKey)
	for i, part := range parts[1:] {
		if at := address.FindIndex(part); at != nil {
			moved := d.reg.MoveTarballs(string(part[at[0]:at[1]]), d.ownURL())
			parts[i+1] = slices.Concat(part[:at[0]], []byte(moved), part[at[1]:])
		}
	}
	d.w.Header().Set("Content-Type", "application/json")
	_, _ = d.w.Write(bytes.Join(parts, tarballKey)) // the client has gone
	return nil
}

// MoveTarballs makes the addresses of packages in text, such as a lockfile, lead to the registry at base.
func (reg Registry) MoveTarballs(text, base string) string {
	sources := slices.AppendSeq(slices.Clone(reg.Sources), maps.Values(reg.Scopes))
	return address.ReplaceAllStringFunc(text, func(link string) string {
		if usual := tarballPath.FindString(link); usual != "" {
			return base + usual
		}
		for _, source := range sources {
			if rest, ok := strings.CutPrefix(link, strings.TrimSuffix(source.URL, "/")+"/"); ok {
				return base + "/" + rest
			}
		}
		return link
	})
}
