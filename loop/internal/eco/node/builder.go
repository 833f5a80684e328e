package node

import (
	"fmt"
	"net/url"
	"path"
	"strings"

	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// relockShim stands in for a manager. Commands that may write the lockfile go through relock.cjs.
const relockShim = `#!/bin/sh
PATH=$(printf %%s "$PATH" | sed "s|${0%%/*}:||g")
case " ${*:-install} " in
*" add "* | *" a "* | *" install "* | *" i "* | *" remove "* | *" rm "* | *" upgrade "* | *" update "* | " --"*)
	exec node "${0%%/bin/*}/relock.cjs" %[1]s %[2]s "$@" ;;
esac
exec %[2]s "$@"
`

// letDownload leads a builder's manager to the proxy, and keeps the proxy's address out of the lockfile.
func (n *Node) letDownload(pl *plan, c *workspace.Command) {
	m := pl.manager.manager
	if m == npm || path.Base(pl.lockfile()) == binaryLockfile {
		return // npm is given verbatimRegistry, and a binary lockfile cannot be put right
	}
	c.Default(m.registrySettings(ownRegistry)...)
	if m != yarn && m != bun {
		return // their lockfiles hold no addresses
	}
	script, _ := scripts.ReadFile("js/relock.cjs") // it is embedded
	c.Offer("relock.cjs", string(script))
	c.Offer("bin/"+m.program, fmt.Sprintf(relockShim, check.Quote(path.Join(n.ws.Seen(workspace.Root), pl.lockfile())), m.program))
	if address, err := url.Parse(n.registry.Sources[0].URL); err == nil {
		address.User, address.RawQuery = nil, ""
		c.Default("AUTONOM_HOST_REGISTRY=" + strings.TrimSuffix(address.String(), "/"))
	}
}
