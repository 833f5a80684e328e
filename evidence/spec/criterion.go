package spec

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence"
	"autonom/evidence/spec/strictyaml"
)

// criterionKinds are the keys of which a criterion has exactly one.
var criterionKinds = []string{"test", "command", "http", "file", "symbol", "new_test"}

// companions pairs each optional key with the kind that it belongs to.
var companions = [][2]string{{"output", "command"}, {"matches", "file"}, {"lacks", "file"}, {"in", "symbol"}}

// CriterionKeys lists every key that a criterion may have.
func CriterionKeys() []string {
	keys := slices.Clone(criterionKinds)
	for _, pair := range companions {
		keys = append(keys, pair[0])
	}
	return keys
}

// DecodeCriterion reads one criterion from a node of strictyaml.Parse. The
// mapping may also have otherKeys, which are the caller's to read.
func DecodeCriterion(n *yaml.Node, otherKeys ...string) (evidence.Criterion, error) {
	var c evidence.Criterion
	n = strictyaml.Resolve(n)
	if n.Kind != yaml.MappingNode {
		return c, strictyaml.Expected("a criterion", n, "something that code can check (test, command, http, file or symbol)")
	}
	keys := strictyaml.Keys{
		"test":     strictyaml.Uncut(strictyaml.Parsed(&c.Test, parseTest)),
		"command":  Command(&c.Command),
		"output":   readPattern(&c.Output),
		"http":     readProbe(&c.HTTP),
		"file":     strictyaml.Uncut(strictyaml.Parsed(&c.File, ParsePath)),
		"matches":  readPattern(&c.Matches),
		"lacks":    readPattern(&c.Lacks),
		"symbol":   strictyaml.Parsed(&c.Symbol, parseSymbol),
		"in":       strictyaml.Parsed(&c.In, ParsePath),
		"new_test": strictyaml.Bool(&c.NewTest),
	}
	for _, key := range otherKeys {
		keys[key] = nil
	}
	if err := keys.Read("a criterion", n); err != nil {
		return evidence.Criterion{}, err
	}
	if err := checkShape(n, c); err != nil {
		return evidence.Criterion{}, err
	}
	return c, nil
}

func checkShape(n *yaml.Node, c evidence.Criterion) error {
	set := map[string]bool{
		"test": c.Test != "", "command": c.Command != "", "http": c.HTTP != nil, "file": c.File != "", "symbol": c.Symbol != "",
		"new_test": c.NewTest, "output": c.Output != "", "matches": c.Matches != "", "lacks": c.Lacks != "", "in": c.In != "",
	}
	kinds := slices.DeleteFunc(slices.Clone(criterionKinds), func(kind string) bool { return !set[kind] })
	switch {
	case len(kinds) == 0:
		return strictyaml.Errorf(n, "a criterion needs a value for one of test, command, http, file or symbol")
	case len(kinds) > 1:
		return strictyaml.Errorf(n, "a criterion has both %s and %s; give each its own entry", kinds[0], kinds[1])
	}
	for _, pair := range companions {
		switch key, kind := pair[0], pair[1]; {
		case set[key] && !set[kind]:
			return strictyaml.Errorf(n, "%s goes with %s, not with %s", key, kind, kinds[0])
		case set[kind] && !set[key] && strictyaml.Has(n, key):
			return noValue(n, key)
		}
	}
	return nil
}

// noValue keeps `matches: # Usage` from quietly becoming a weaker criterion.
func noValue(n *yaml.Node, key string) error {
	return strictyaml.Errorf(n, "%s has no value; remove it, or quote a value that is null or starts with #", key)
}

func readProbe(to **evidence.HTTPProbe) strictyaml.Reader {
	return func(key string, n *yaml.Node) error {
		p := &evidence.HTTPProbe{Status: 200}
		*to = p
		err := strictyaml.Keys{
			"start":  Command(&p.Start),
			"url":    strictyaml.Parsed(&p.URL, parseLoopback),
			"status": strictyaml.Int(&p.Status, 100, 599),
			"body":   readPattern(&p.Body),
		}.Read(key, n)
		switch {
		case err != nil:
			return err
		case p.Start == "" || p.URL == "":
			return strictyaml.Errorf(n, "http needs start, the command that runs the server, and url")
		case p.Body == "" && strictyaml.Has(n, "body"):
			return noValue(n, "body")
		}
		return nil
	}
}

func parseLoopback(text string) (string, error) {
	if u, err := url.Parse(text); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		addr, _ := netip.ParseAddr(u.Hostname())
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if (addr.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")) && (u.Port() == "" || err == nil && port > 0) {
			return text, nil
		}
	}
	return "", errors.New("a loopback address such as http://127.0.0.1:8080/health")
}

// parseTest allows spaces, which the test names of many runners have.
func parseTest(text string) (string, error) {
	if text == "" || strings.Contains(text, "\n") {
		return "", errors.New("the name of one test")
	}
	return text, nil
}

func parseSymbol(text string) (string, error) {
	if len(strings.Fields(text)) != 1 {
		return "", errors.New("one name, such as Discount or Cart.Total")
	}
	return text, nil
}
