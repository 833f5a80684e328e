package config

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"autonom/evidence"
	"autonom/evidence/spec"
	"autonom/evidence/spec/strictyaml"
)

// A Check runs on the base and in every cycle. It has either Run or Criterion.
type Check struct {
	Name, Run string
	Dir       string        // empty for the repository's root
	Timeout   time.Duration // 0 for the default
	Criterion *evidence.Criterion
	// JUnit is a glob, from Dir, of the JUnit XML files that Run writes.
	JUnit string
	// Paths holds globs, from the repository's root. If there are any, the check runs only for a change that touches one.
	Paths []string
	// Env holds NAME=value settings, which win over the config's own.
	Env []string
}

func readChecks(to *[]Check) strictyaml.Reader {
	lines := map[string]int{}
	return strictyaml.List(to, maxChecks, func(c *Check) strictyaml.Reader {
		return func(key string, n *yaml.Node) error {
			if err := c.read(key, n); err != nil {
				return err
			}
			if first, taken := lines[c.Name]; taken {
				return strictyaml.Errorf(n, "duplicate check name %.60q, first used on line %d; give each check its own name", c.Name, first)
			}
			lines[c.Name] = n.Line
			return nil
		}
	})
}

func (c *Check) read(key string, n *yaml.Node) error {
	if n.Kind != yaml.MappingNode {
		return strictyaml.Expected(key, n, "like {name: test, run: make test}")
	}
	keys := strictyaml.Keys{
		"name":    strictyaml.Parsed(&c.Name, parseName),
		"run":     spec.Command(&c.Run),
		"dir":     strictyaml.Parsed(&c.Dir, spec.ParsePath),
		"timeout": strictyaml.Duration(&c.Timeout, maxTime),
		"junit":   strictyaml.Parsed(&c.JUnit, parseReports),
		"paths":   strictyaml.List(&c.Paths, maxGlobs, spec.WideGlob),
		"env":     readEnv(&c.Env),
	}
	own := slices.Collect(maps.Keys(keys))
	var criterionKey string
	for _, k := range spec.CriterionKeys() {
		keys[k] = nil
		if criterionKey == "" && strictyaml.Has(n, k) {
			criterionKey = k
		}
	}
	if err := keys.Read(key, n); err != nil {
		return err
	}
	if c.Dir == "." {
		c.Dir = ""
	}
	switch {
	case c.Run != "" && criterionKey != "":
		return strictyaml.Errorf(n, "a check has both run and %s; keep run alone, or a criterion alone", criterionKey)
	case c.Run == "" && criterionKey == "":
		return strictyaml.Errorf(n, "a check needs run, or one of test, command, http, file or symbol")
	case c.Run == "" && c.JUnit != "":
		return strictyaml.Errorf(n, "junit goes with run, not with %s", criterionKey)
	case c.Run == "":
		criterion, err := spec.DecodeCriterion(n, own...)
		if err != nil {
			return err
		}
		if criterion.NewTest {
			return strictyaml.Errorf(n, "new_test cannot hold on the base, so it is no check; put it in a task's spec block")
		}
		c.Criterion = &criterion
	}
	c.nameItself()
	return nil
}

func parseReports(text string) (string, error) {
	glob, err := spec.ParsePath(text)
	if err != nil || glob == "." || len(glob) > maxGlob || strings.Count(glob, "{") > maxGroups || !doublestar.ValidatePattern(glob) {
		return "", errors.New("a glob inside the check's directory, such as build/reports/**/*.xml")
	}
	return glob, nil
}

// nameItself names a nameless check after what it does.
func (c *Check) nameItself() {
	switch {
	case c.Name != "":
		return
	case c.Criterion != nil:
		c.Name = c.Criterion.Describe(func(text string) string { return text })
	default:
		c.Name = c.Run
	}
	if c.Dir != "" {
		c.Name = c.Dir + ": " + c.Name
	}
	c.Name = strings.Join(strings.Fields(c.Name), " ")
}
