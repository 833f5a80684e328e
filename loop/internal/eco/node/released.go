package node

import (
	"context"

	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
)

// maxDated is how many direct members get their time of release. Only a package's full page has it, which can take many megabytes.
const maxDated = 10

// addTimes fills in when the new versions were published, as far as the registry says.
func (n *Node) addTimes(ctx context.Context, members []check.Inspected) {
	for i := range members[:min(len(members), maxDated)] {
		if m := &members[i]; m.Direct {
			versions, _ := n.ws.Versions(ctx, proxy.NPM, registryName(*m))
			m.Released = versions[m.To].Time
		}
	}
}
