package proxy

// This file holds all that is particular to an npm registry.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

var (
	scopeInPath = lazy.Compile(`(?:^|/)(@[^/]+)/`)
	address     = lazy.Compile(`https?://[^\s"'#,}\\]+`)
	// tarballPath is the end of a tarball's address on nearly every registry.
	tarballPath = lazy.Compile(`(/(@|%40)[^/]+)?/[^/]+/-/.+\.tgz$`)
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
	if d.reg.Trimmed {
		page = trim(page)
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

// managedSpec matches what a package manager finds by itself, though it looks like an address.
var managedSpec = lazy.Compile(`^(npm|workspace|catalog|patch|jsr):`)

// OutsideRegistry reports whether a dependency is asked for by a URL, a path, a git address or the short form "owner/repository".
func OutsideRegistry(spec string) bool {
	return strings.ContainsAny(spec, ":/") && !managedSpec.MatchString(spec)
}

// trim takes those dependencies out of a package's page. A page that cannot be read is left to the client.
func trim(page []byte) []byte {
	var fields map[string]any
	if json.Unmarshal(page, &fields) != nil {
		return page
	}
	versions, _ := fields["versions"].(map[string]any)
	for _, version := range versions {
		manifest, _ := version.(map[string]any)
		needs, _ := manifest["dependencies"].(map[string]any)
		maps.DeleteFunc(needs, func(_ string, spec any) bool { return OutsideRegistry(fmt.Sprint(spec)) })
	}
	page, _ = json.Marshal(fields) // it was decoded from JSON
	return page
}
