package generic

// This file keeps C and C++ from being compiled anew for each attempt, since each starts from a clean checkout.

import (
	"context"
	"errors"
	"slices"

	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/workspace"
)

// fewSources is the most files that a project may have for a cache not to be worth looking for.
const fewSources = 4

// withCcache gives what has CMake and Meson compile through ccache. It is nil if they are not used, or ccache cannot be had.
func (g Generic) withCcache(ctx context.Context, want check.Want) (func(*workspace.Command), error) {
	if len(want.Calling(".", "cmake", "meson")) == 0 {
		return nil, nil
	}
	if sources := slices.DeleteFunc(want.Tree.Paths(), func(file string) bool { return !nativeSource.MatchString(file) }); len(sources) <= fewSources {
		return nil, nil
	}
	ccache, err := g.Pins.Choose(ctx, pin.Tool{Name: "ccache", Program: "ccache", Fetch: g.Pins.Conda("ccache"), Bin: "prefix/bin"}, pin.Need{})
	if _, lacking := errors.AsType[*check.Fault](err); lacking {
		return nil, nil
	}
	return func(c *workspace.Command) {
		c.Offer("bin/ccache", "#!/bin/sh\nexec "+check.Quote(ccache.File)+` "$@"`) // Meson looks for it on PATH.
		// In its direct mode, ccache misses a new header that hides an old one.
		c.Default("CMAKE_C_COMPILER_LAUNCHER=ccache", "CMAKE_CXX_COMPILER_LAUNCHER=ccache", "CCACHE_NODIRECT=1", "CCACHE_DIR="+workspace.Cache+"/ccache")
	}, err
}
