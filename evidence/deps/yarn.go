package deps

import (
	"strings"

	"autonom/evidence/lazy"
)

var (
	// descriptor is "name@what".
	descriptor = lazy.Compile(`^"?(@?[^@]+)@([^",]*)`)
	yarnField  = lazy.Compile(`^( +)"?([^\s":]+)"?:? *"?([^"]*)`)
)

// yarnPins reads the lockfiles of Yarn 1 and of later versions, which differ in punctuation.
func yarnPins(file string, data []byte) ([]pin, error) {
	var pins []pin
	var p pin
	fields := map[string]string{}
	finish := func() {
		p.version, p.content = fields["version"], fields["integrity"]+fields["checksum"]
		resolved := fields["resolved"]
		if m := descriptor.FindStringSubmatch(fields["resolution"]); m != nil {
			p.alias = m[1]
			if m[2] != "npm:"+p.version && !strings.Contains(m[2], "builtin<compat/") {
				resolved = m[2]
			}
		}
		if p.name != "" && !strings.HasPrefix(resolved, "workspace:") {
			pins = append(pins, npmPin(file, p, resolved))
		}
		p, fields = pin{}, map[string]string{}
	}
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		if m := yarnField.FindStringSubmatch(line); m != nil && len(m[1]) == 2 {
			fields[m[2]] = m[3]
		} else if m != nil {
			p.needs = append(p.needs, m[2])
		} else if strings.HasSuffix(line, ":") && line[0] != '#' {
			finish()
			if m := descriptor.FindStringSubmatch(line); m != nil {
				p.name = m[1]
				if alias := descriptor.FindStringSubmatch(strings.TrimPrefix(m[2], "npm:")); alias != nil && strings.HasPrefix(m[2], "npm:") {
					p.alias = alias[1]
				}
			}
		}
	}
	finish()
	return pins, nil
}
