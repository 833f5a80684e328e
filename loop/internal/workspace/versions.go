package workspace

import (
	"context"
	"errors"
	"slices"

	"autonom/loop/internal/proxy"
)

// Versions asks the first registry that is served with a protocol about a package.
func (w *Workspace) Versions(ctx context.Context, protocol proxy.Protocol, name string) (map[string]proxy.Version, error) {
	i := slices.IndexFunc(w.registries, func(r proxy.Registry) bool { return r.Protocol == protocol })
	if i < 0 {
		return nil, errors.New("no such registry is served")
	}
	return w.Proxy.Versions(ctx, w.registries[i], name)
}
