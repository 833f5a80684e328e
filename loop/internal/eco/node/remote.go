package node

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"autonom/evidence/lazy"
	"autonom/loop/internal/proxy"
)

// This file deals with what would need more than the registries: packages from git, and audits.

// trimmed is the file that marks an installation which was made from trimmedRegistry.
const trimmed = ".trimmed"

// wantsRemote matches the log of a manager that tried to reach a git server or another address.
var wantsRemote = lazy.Compile(`ls-remote|git (clone|dep)|codeload\.|may not reach|tunneling socket|403 Forbidden - GET https://`)

func unfetched(name string) string {
	return fmt.Sprintf("The dependency `%s` was not fetched: it is neither in a registry nor in the repository.", name)
}

// trimmedGaps names what the installed packages depend on and did not get.
func trimmedGaps(files fs.FS, pl *plan) (gaps []string) {
	if _, err := fs.Stat(files, trimmed); err != nil {
		return nil
	}
	for _, p := range allInstalled(files, pl) {
		for _, name := range slices.Sorted(maps.Keys(p.Dependencies)) {
			if proxy.OutsideRegistry(p.Dependencies[name]) && packageName.MatchString(name) {
				gaps = append(gaps, unfetched(name))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(gaps)))
}

// auditStep matches a step that only asks the registry for advisories.
var auditStep = lazy.Compile(`^(npx )?(aud|audit-ci)( [\w =-]*)?$|^(npx ['"]?npm\S*( [\d.]+['"])?|npm|pnpm|yarn( npm)?) audit( [\w =-]*)?$`)

// audits lists the steps of a command that cannot pass without a network.
func (p *project) audits(command string) []string {
	steps := p.expand([]string{command}, map[string]bool{})
	found := slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return !auditStep.MatchString(step) })
	if len(found) == len(steps) {
		return nil // without them, the check would pass for doing nothing
	}
	return found
}
