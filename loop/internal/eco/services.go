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

// FromCI gives the services that the repository's CI runs beside its tests, with the settings and the setup
// that they need. missing names those that cannot be had on this host. paths are the operator's extra ones.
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
	// With a service missing, its address would turn tests that skip into tests that fail.
	for _, name := range slices.Sorted(maps.Keys(ci.Env)) {
		if len(missing) == 0 && variableName.MatchString(name) && name != "PATH" && name != "HOME" {
			rules.Env = append(rules.Env, name+"="+ci.Env[name])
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
