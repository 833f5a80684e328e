package eco

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/config"
	"autonom/loop/internal/eco/workflow"
	"autonom/loop/internal/toolchain"
)

var (
	sqlName      = lazy.Compile(`^\w+$`)
	variableName = lazy.Compile(`^[A-Z_][A-Z0-9_]*$`)
)

// portable matches the settings that tests often count on, and that mean the same on any machine.
var portable = lazy.Compile(`^(TZ=[\w/+-]+|DJANGO_SETTINGS_MODULE=[\w.]+|RUST_MIN_STACK=\d+|` +
	`NODE_OPTIONS=( ?--(experimental-vm-modules|no-warnings|max[-_]old[-_]space[-_]size=\d+))+)$`)

// FromCI gives the services that the repository's CI runs beside its tests, with the settings and the setup
// that they need, and the portable settings on which its jobs agree. missing names those that cannot be had on this host. paths are the operator's extra ones.
func FromCI(tree fs.FS, paths []string) (rules config.Config, missing []string) {
	ci := workflow.Read(tree)
	for _, s := range ci.Services {
		image, _, _ := strings.Cut(path.Base(s.Image), ":")
		port := 0
		if len(s.Ports) > 0 {
			outer, _, _ := strings.Cut(s.Ports[0], ":")
			port, _ = strconv.Atoi(outer) // else the usual one
		}
		_, noRedis := exec.LookPath("redis-server")
		switch {
		case image == "postgres" && toolchain.Postgres(paths).Dir != "":
			rules.Services = append(rules.Services, config.Service{Name: config.Postgres, Port: port})
			rules.Setup = append(rules.Setup, postgresSetup(s.Env)...)
		case image == "redis" && noRedis == nil:
			port = cmp.Or(port, 6379)
			rules.Services = append(rules.Services, config.Service{Name: image, Run: fmt.Sprintf("redis-server --port %d --save ''", port), Port: port})
		case sqlName.MatchString(image):
			missing = append(missing, image)
		}
	}
	for name, values := range ci.Settings {
		if len(values) == 1 && portable.MatchString(name+"="+values[0]) {
			ci.Env[name] = values[0]
		}
	}
	// With a service missing, its address would turn tests that skip into tests that fail.
	for _, name := range slices.Sorted(maps.Keys(ci.Env)) {
		setting := name + "=" + ci.Env[name]
		forServices := len(missing) == 0 && variableName.MatchString(name) && name != "PATH" && name != "HOME"
		if forServices || portable.MatchString(setting) {
			rules.Env = append(rules.Env, setting)
		}
	}
	return rules, missing
}

// postgresSetup makes the user and the database that the official image would.
func postgresSetup(env map[string]string) (commands []string) {
	const psql = `psql -h 127.0.0.1 -U postgres -d postgres -c '%s'`
	user := env["POSTGRES_USER"]
	if sqlName.MatchString(user) && user != "postgres" {
		commands = append(commands, fmt.Sprintf(psql, `create role "`+user+`" login superuser`))
	}
	if name := cmp.Or(env["POSTGRES_DB"], user); sqlName.MatchString(name) && name != "postgres" {
		commands = append(commands, fmt.Sprintf(psql, `create database "`+name+`"`))
	}
	return commands
}
