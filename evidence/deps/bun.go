package deps

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

// trailingComma matches what Bun writes and JSON forbids. Its strings hold no line break.
var trailingComma = lazy.Compile(`,(\s*\n\s*[}\]])`)

// bunPins reads bun.lock, where a package is [name@version, address, details, checksum].
func bunPins(file string, data []byte) ([]pin, error) {
	var lock struct {
		Workspaces map[string]locked
		Packages   map[string][]json.RawMessage
	}
	if err := decode([]byte(trailingComma.ReplaceAllString(string(data), "$1")), &lock); err != nil {
		return nil, err
	}
	own := map[string]bool{}
	for _, workspace := range lock.Workspaces {
		for _, name := range workspace.needs() {
			if nested := workspace.Name + "/" + name; lock.Packages[nested] != nil {
				name = nested
			}
			own[name] = true
		}
	}
	var pins []pin
	for _, place := range slices.Sorted(maps.Keys(lock.Packages)) {
		var id, address, checksum string
		var details locked
		fields := []any{&id, &address, &details, &checksum}
		for i, raw := range lock.Packages[place][:min(len(lock.Packages[place]), len(fields))] {
			_ = json.Unmarshal(raw, fields[i]) // a package from elsewhere has other fields, and its id tells where
		}
		m := descriptor.FindStringSubmatch(id)
		if m == nil || strings.HasPrefix(m[2], "workspace:") {
			continue
		}
		if npmRemote.MatchString(m[2]) {
			address = m[2]
		}
		p := pin{name: lastPackage.FindString(place), alias: m[1], version: m[2], content: checksum, needs: details.needs(), direct: own[place]}
		pins = append(pins, npmPin(file, p, address))
	}
	return pins, nil
}

var lastPackage = lazy.Compile(`(@[^/]+/)?[^/]+$`)
