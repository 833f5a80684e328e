package node

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// maxLookups is how many packages of a bump the registry is asked about.
const maxLookups = 200

// releases maps a package's versions to why each is deprecated, or to "".
type releases map[string]string

// published asks the registry about packages. It leaves out those of which it could learn nothing.
func (n *Node) published(ctx context.Context, names []string) (found map[string]releases, err error) {
	const answer = "published.json"
	script, _ := scripts.ReadFile("js/registry.cjs") // it is embedded
	args := append([]string{n.ws.Seen(workspace.In) + "/registry.cjs", n.ws.Seen(workspace.Out) + "/" + answer}, names[:min(len(names), maxLookups)]...)
	c, err := n.download(ctx, "node "+check.Quote(args...), ".")
	if err != nil {
		return nil, err
	}
	c.Files, c.Timeout = map[string]string{"registry.cjs": string(script)}, 2*time.Minute
	if _, err := n.ws.Exec(ctx, c); err != nil {
		return nil, err
	}
	_ = n.ws.ReadOut(answer, 64<<20, func(r io.Reader) error { return json.NewDecoder(r).Decode(&found) }) // then nothing is known
	return found, nil
}

// addReleases fills in what the registry knows.
func (n *Node) addReleases(ctx context.Context, members []check.Inspected) error {
	var names []string
	for _, m := range members {
		if name := registryName(m); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	found, err := n.published(ctx, names)
	for i := range members {
		m := &members[i]
		versions := found[registryName(*m)]
		if len(versions) == 0 || !exactVersion.MatchString(m.To) {
			continue
		}
		m.Published = slices.Sorted(maps.Keys(versions))
		switch why, listed := versions[m.To]; {
		case !listed:
			m.Retracted = evidence.Observation{Status: evidence.Failed, Detail: "the registry no longer lists this version"}
		case why != "":
			m.Retracted.Status, m.Deprecated = evidence.Passed, evidence.Observation{Status: evidence.Failed, Detail: why}
			m.WasDeprecated = versions[m.From] != ""
		default:
			m.Retracted.Status, m.Deprecated.Status = evidence.Passed, evidence.Passed
		}
	}
	return err
}

var packageName = lazy.Compile(`^(@\w[\w.~-]*/)?\w[\w.~-]*$`)

// registryName is the name that the new version is published under, which an alias hides. It is empty if there is none.
func registryName(m check.Inspected) string {
	if m.New == nil {
		return ""
	}
	if p := readInstalled(m.New, "."); p != nil && packageName.MatchString(p.Name) {
		return p.Name
	}
	return ""
}
