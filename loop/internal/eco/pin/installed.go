package pin

import (
	"archive/zip"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"autonom/evidence/lazy"
	"autonom/loop/internal/toolchain"
)

// askTime bounds a program's answer to --version.
const askTime = 20 * time.Second

// installed looks for a version on the host: the one on PATH, and then the others, the newest first.
func (c *Chooser) installed(ctx context.Context, tool Tool, fits func(*semver.Version) bool) (Chosen, bool) {
	own := toolchain.Which(ctx, tool.Program, c.ws.Paths)
	if version := c.versionOf(ctx, own, tool.Program); version != nil && fits(version) && !tool.OffPath {
		c.ws.Use(ctx, append([]string{tool.Program}, tool.Beside...)...)
		return Chosen{Name: tool.Name, Version: version, File: own}, true
	}
	var found []Chosen
	for _, file := range others(tool) {
		if version := c.versionOf(ctx, file, tool.Program); version != nil && fits(version) {
			found = append(found, Chosen{Name: tool.Name, Version: version, File: file, Path: []string{filepath.Dir(file)}})
		}
	}
	if len(found) == 0 {
		return Chosen{}, false
	}
	best := slices.MaxFunc(found, func(a, b Chosen) int { return a.Version.Compare(b.Version) })
	c.ws.UseFiles(best.File)
	return best, true
}

func others(tool Tool) (files []string) {
	home, _ := os.UserHomeDir() // without one, its patterns match nothing
	for _, pattern := range tool.Homes {
		if !strings.HasPrefix(filepath.Base(pattern), tool.Program) {
			pattern = filepath.Join(pattern, tool.Program)
		}
		matches, _ := filepath.Glob(strings.Replace(pattern, "~", home, 1)) // the patterns are valid
		files = append(files, matches...)
	}
	return files
}

// versionOf asks one of the host's programs, outside any repository. It gives nil for one that does not work.
func (c *Chooser) versionOf(ctx context.Context, file, program string) *semver.Version {
	version, known := c.versions[file]
	if !known && file != "" {
		version = parseVersion(askVersion(ctx, file, program))
		c.versions[file] = version
	}
	return version
}

func askVersion(ctx context.Context, file, program string) string {
	target, _ := filepath.EvalSymlinks(file)
	prefix := filepath.Dir(filepath.Dir(target))
	if strings.Contains(target, "/corepack/") {
		return "" // it would download the program that it stands for
	}
	// These are slow to start, and have their version in a file.
	var manifest struct{ Name, Version string }
	data, _ := os.ReadFile(filepath.Join(prefix, "package.json"))
	if json.Unmarshal(data, &manifest) == nil && manifest.Name == program {
		return manifest.Version
	}
	release, _ := os.ReadFile(filepath.Join(prefix, "release"))
	if _, version, ok := strings.Cut(string(release), "JAVA_VERSION="); ok {
		return strings.Replace(version, `"1.8.`, `"8.`, 1)
	}
	if jars, _ := filepath.Glob(filepath.Join(prefix, "lib", program+"-launcher-*.jar")); len(jars) > 0 {
		return filepath.Base(jars[0])
	}
	if version := mavenVersion(prefix); program == "mvn" && version != "" {
		return version
	}
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, file, "--version")
	cmd.Dir = "/"
	out, _ := cmd.Output() // a failure prints no version
	return string(out)
}

// mavenVersion looks inside Maven's core, since Debian leaves the version out of its name.
func mavenVersion(prefix string) string {
	jars, _ := filepath.Glob(filepath.Join(prefix, "lib", "maven-core-*.jar")) // a directory with an odd name has none
	if len(jars) == 0 {
		return ""
	}
	jar, err := zip.OpenReader(jars[0])
	if err != nil {
		return ""
	}
	defer jar.Close()
	properties, _ := fs.ReadFile(jar, "META-INF/maven/org.apache.maven/maven-core/pom.properties") // then Maven is asked
	_, version, _ := strings.Cut(string(properties), "version=")
	return version
}

var versionNumber = lazy.Compile(`\d+(\.\d+){0,2}`)

func parseVersion(text string) *semver.Version {
	version, _ := semver.NewVersion(versionNumber.FindString(text))
	return version
}

// Managed lists where asdf and mise keep the programs of a tool that they know by these names.
func Managed(names ...string) (homes []string) {
	for _, name := range names {
		homes = append(homes, "~/.asdf/installs/"+name+"/*/bin", "~/.local/share/mise/installs/"+name+"/*/bin")
	}
	return homes
}
