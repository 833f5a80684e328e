package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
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

var notFound = lazy.Compile(`404 Not Found|Not Found - 404| - 404\b`)

// absentTarball matches a line of a log that names a download, and has its package and version.
var absentTarball = lazy.Compile(`(?m)^.*?/registry/[\w-]+/((?:@[\w.-]+/)?[\w.-]+)/-/[\w.-]*?-(\d+\.\d+\.\d[\w.+-]*)\.tgz.*$`)

// nameAbsent has an install's Fault name the package that the registry lacks, if that was the cause.
func nameAbsent(err error) error {
	fault, failed := errors.AsType[*check.Fault](err)
	if !failed {
		return err
	}
	for _, m := range absentTarball.FindAllStringSubmatch(fault.Log, -1) {
		if notFound.MatchString(m[0]) {
			fault.What += fmt.Sprintf(" The registry does not have `%s@%s`.", m[1], m[2])
			fault.Next = "Lock a version that it has, or have the registry in the host's npm settings serve this one."
			break
		}
	}
	return fault
}

// trimLockfile takes out of npm's lockfile what its packages ask for from outside the registries. All others keep their versions.
func trimLockfile(text string) string {
	var lock map[string]any
	if json.Unmarshal([]byte(text), &lock) != nil {
		return text // npm says what is wrong with it
	}
	packages, _ := lock["packages"].(map[string]any)
	remote := map[string]bool{}
	for place, entry := range packages {
		fields, _ := entry.(map[string]any)
		needs, _ := fields["dependencies"].(map[string]any)
		for name, value := range needs {
			spec := fmt.Sprint(value)
			if strings.Contains(place, modules) && proxy.OutsideRegistry(spec) && !localSpec.MatchString(spec) {
				remote[name] = true
				delete(needs, name)
			}
		}
	}
	for place, entry := range packages {
		fields, _ := entry.(map[string]any)
		address, _ := fields["resolved"].(string)
		steps := strings.Split(place, modules)
		if remote[steps[len(steps)-1]] && address != "" && !strings.Contains(address, "/-/") {
			delete(packages, place)
		}
	}
	encoded, _ := json.Marshal(lock) // it was decoded from JSON
	return string(encoded)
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
