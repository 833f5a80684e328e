package check

import (
	"context"
	"strings"
	"time"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/internal/workspace"
)

// BuiltIn learns the registries that a tool uses when nothing is set. It runs c once for each repository, in an empty directory
// with no network, and gives what the first group of address matches in its output.
func BuiltIn(ctx context.Context, ws *workspace.Workspace, tool string, c workspace.Command, address *lazy.Regexp) ([]string, error) {
	found, err := ws.Note("registries-"+workspace.Key(tool, c.Shell), func() (string, error) {
		log := &report.Log{Limit: 64 << 10}
		c.Shell, c.Stdout, c.Stderr, c.Timeout = `cd "$(mktemp -d)" && `+c.Shell, log, log, 5*time.Minute
		if _, err := ws.Exec(ctx, c); err != nil {
			return "", err
		}
		var addresses []string
		for _, m := range address.FindAllStringSubmatch(log.String(), -1) {
			addresses = append(addresses, m[1])
		}
		if addresses == nil {
			return "", &Fault{What: "`" + tool + "` did not tell which registry it uses.", Next: "Name a mirror in the host's settings for it.", Log: log.String()}
		}
		return strings.Join(addresses, " "), nil
	})
	return strings.Fields(found), err
}
