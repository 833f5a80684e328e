package config

import (
	"errors"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
	"autonom/evidence/spec"
	"autonom/evidence/spec/strictyaml"
)

// Postgres names the built-in service: a fresh PostgreSQL from the host's own installation.
const Postgres = "postgres"

// A Service runs beside setup and beside each check, in the same sandbox.
type Service struct {
	Name string
	Run  string // empty for the built-in Postgres
	// Ready is a command that exits 0, and Port a loopback port that listens, once the service can be used.
	Ready   string
	Port    int
	Timeout time.Duration // to get ready; 0 for the default
	Env     []string      // NAME=value, for the services and the checks
}

var (
	serviceName  = lazy.Compile(`^\w[\w.-]{0,49}$`)
	variableName = lazy.Compile(`^[A-Za-z_]\w*$`)
)

func readServices(to *[]Service) strictyaml.Reader {
	var names []string
	return strictyaml.List(to, maxServices, func(s *Service) strictyaml.Reader {
		return func(key string, n *yaml.Node) error {
			if err := s.read(key, n); err != nil {
				return err
			}
			if slices.Contains(names, s.Name) {
				return strictyaml.Errorf(n, "duplicate service name %q; give each service its own name", s.Name)
			}
			names = append(names, s.Name)
			return nil
		}
	})
}

func (s *Service) read(key string, n *yaml.Node) error {
	readName := strictyaml.Parsed(&s.Name, func(text string) (string, error) {
		if !serviceName.MatchString(text) {
			return "", errors.New("one word of at most 50 letters, digits, dots and dashes")
		}
		return text, nil
	})
	read := readName
	if n.Kind != yaml.ScalarNode {
		read = strictyaml.Keys{
			"name":    readName,
			"run":     spec.Command(&s.Run),
			"ready":   spec.Command(&s.Ready),
			"port":    strictyaml.Int(&s.Port, 1024, 65535),
			"timeout": strictyaml.Duration(&s.Timeout, maxTime),
			"env":     readEnv(&s.Env),
		}.Read
	}
	if err := read(key, n); err != nil {
		return err
	}
	if s.Run == "" && slices.Contains([]string{Postgres, "postgresql"}, strings.ToLower(s.Name)) {
		s.Name = Postgres
	}
	switch {
	case s.Name == "":
		return strictyaml.Errorf(n, "a service needs a name")
	case s.Run == "" && s.Name != Postgres:
		return strictyaml.Errorf(n, "only %s is built in; write this service like {name: %s, run: COMMAND, port: NUMBER}", Postgres, s.Name)
	case s.Run == "" && s.Ready != "":
		return strictyaml.Errorf(n, "the built-in %s knows when it is ready; remove ready, or add run", Postgres)
	case s.Ready != "" && strings.Trim(s.Ready, "0123456789") == "":
		return strictyaml.Errorf(n, "ready is a command; for a port, write port: %.10s", s.Ready)
	}
	return nil
}

// readEnv reads a mapping as NAME=value settings, in the order written.
func readEnv(to *[]string) strictyaml.Reader {
	return anyKeys(func(name string, n *yaml.Node) error {
		switch {
		case len(*to) == maxVariables:
			return strictyaml.Errorf(n, "env has more than %d variables; move some into a script", maxVariables)
		case !variableName.MatchString(name):
			return strictyaml.Errorf(n, "%.60q is no variable name; use letters, digits and underscores", name)
		case name == "PATH" || strings.HasPrefix(name, "AUTONOM_"):
			return strictyaml.Errorf(n, "autonom sets %.60s itself; change it inside the command that needs it", name)
		case n.Kind != yaml.ScalarNode || strings.Contains(n.Value, "\x00"):
			return strictyaml.Expected(name, n, "text")
		}
		if strings.TrimSpace(n.Value) != "" {
			if err := strictyaml.Uncut(strictyaml.Text(new(string)))(name, n); err != nil {
				return err
			}
		}
		*to = append(*to, name+"="+n.Value)
		return nil
	})
}

// anyKeys reads a mapping whose keys are the author's to choose.
func anyKeys(read strictyaml.Reader) strictyaml.Reader {
	return func(key string, mapping *yaml.Node) error {
		// Accepting every word below the mapping covers the keys that aliases and merges bring.
		keys := strictyaml.Keys{}
		var accept func(n *yaml.Node)
		accept = func(n *yaml.Node) {
			if n.Alias != nil {
				n = n.Alias
			}
			keys[n.Value] = read
			for _, child := range n.Content {
				accept(child)
			}
		}
		accept(mapping)
		return keys.Read(key, mapping)
	}
}
