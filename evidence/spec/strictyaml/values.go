package strictyaml

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// Expected returns the error for a value that is not what its key takes.
func Expected(key string, n *yaml.Node, want string) error {
	got := fmt.Sprintf("%.80q", n.Value)
	switch {
	case n.Kind == yaml.MappingNode:
		got = "a mapping"
	case n.Kind == yaml.SequenceNode:
		got = "a list"
	case isNull(n):
		got = "empty"
	}
	return Errorf(n, "%s must be %s, not %s", key, want, got)
}

// Prose reads text for people to read. It may go on in the next line, and keeps an end such as " #12".
func Prose(to *string) Reader {
	return func(key string, n *yaml.Node) error {
		if !isText(n) {
			return Expected(key, n, "text")
		}
		*to = strings.TrimRight(n.Value, "\n") + tightComment(n)
		if n.Style == 0 {
			*to = strings.Replace(*to, "\n", " ", 1) // the break that Parse put back
		}
		return nil
	}
}

func isText(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && !isNull(n) && strings.TrimSpace(n.Value) != "" && !strings.Contains(n.Value, "\x00")
}

// Text reads a scalar that is not blank, as it was written: `run: true` is a command.
// It refuses one that YAML reads otherwise than it looks.
func Text(to *string) Reader {
	return func(key string, n *yaml.Node) error {
		if !isText(n) {
			return Expected(key, n, "text")
		}
		first, _ := utf8.DecodeRuneInString(strings.TrimSpace(n.Value))
		switch unquoted := n.Style == 0; {
		case unquoted && strings.ContainsRune("“”„‘’‚«»", first):
			return Errorf(n, `%.60s has curly quotes; use straight ones, like "this"`, n.Value)
		case unquoted && strings.Contains(n.Value, "\n"):
			return Errorf(n, "YAML joins the lines of %s into one; start each entry of a list with -, put | before a script, or > before one long line", key)
		case strings.ContainsAny(n.Value, "\a\b\f\v"):
			return Errorf(n, `in double quotes, YAML reads \a, \b, \f and \v as control characters; put %s in single quotes`, key)
		}
		*to = strings.TrimRight(n.Value, "\n")
		return nil
	}
}

// Parsed reads text through parse, whose error says what the key takes, such as "a port".
func Parsed[T any](to *T, parse func(string) (T, error)) Reader {
	return func(key string, n *yaml.Node) error {
		var text string
		// For what is no text at all, parse refuses the empty text in its own words.
		if err := Text(&text)(key, n); err != nil && isText(n) {
			return err
		}
		value, err := parse(strings.TrimSpace(text))
		if err != nil {
			return Expected(key, n, err.Error())
		}
		*to = value
		return nil
	}
}

// OneOf reads one of the given words, in any case.
func OneOf[T ~string](to *T, words ...T) Reader {
	return Parsed(to, func(text string) (T, error) {
		if word := T(strings.ToLower(text)); slices.Contains(words, word) {
			return word, nil
		}
		return "", fmt.Errorf("one of %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(words), "[]"), " ", ", "))
	})
}

// Switch reads one of two words as false or true.
func Switch(to *bool, off, on string) Reader {
	return func(key string, n *yaml.Node) error {
		var word string
		err := OneOf(&word, off, on)(key, n)
		if err == nil {
			*to = word == on
		}
		return err
	}
}

// Bool reads true or false, and their older spellings such as yes and off.
func Bool(to *bool) Reader {
	return Parsed(to, func(text string) (bool, error) {
		i := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, strings.ToLower(text))
		if i < 0 {
			return false, errors.New("true or false")
		}
		return i%2 == 1, nil
	})
}

// Negated reads true or false, and stores the opposite.
func Negated(to *bool) Reader {
	return func(key string, n *yaml.Node) error {
		value := !*to
		err := Bool(&value)(key, n)
		*to = !value
		return err
	}
}

// Int reads a whole decimal number from low to high.
func Int[T int | int64](to *T, low, high T) Reader {
	return Parsed(to, func(text string) (T, error) {
		v, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
		if err != nil || v < int64(low) || v > int64(high) {
			return 0, fmt.Errorf("a whole number from %d to %d", low, high)
		}
		return T(v), nil
	})
}

// Positive reads a number above zero and at most high.
func Positive(to *float64, high float64) Reader {
	return Parsed(to, func(text string) (float64, error) {
		if v, err := strconv.ParseFloat(text, 64); err == nil && v > 0 && v <= high {
			return v, nil
		}
		return 0, fmt.Errorf("a number above 0 and at most %.0f, such as 2.5", high)
	})
}

// Duration reads a time with its unit, from one second to high, which is in whole hours.
func Duration(to *time.Duration, high time.Duration) Reader {
	return Parsed(to, func(text string) (time.Duration, error) {
		v, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
		if err != nil || v < time.Second || v > high {
			return 0, fmt.Errorf("a time with its unit, such as 30m, from 1s to %.0fh", high.Hours())
		}
		return v, nil
	})
}

// List reads at most limit items, and replaces *to by them. A lone item needs no brackets.
func List[T any](to *[]T, limit int, item func(*T) Reader) Reader {
	return func(key string, n *yaml.Node) error {
		nodes := n.Content
		if n.Kind != yaml.SequenceNode {
			nodes = []*yaml.Node{n}
		}
		if len(nodes) > limit {
			return Errorf(n, "%s has %d entries; keep at most %d", key, len(nodes), limit)
		}
		*to = nil
		var errs []error
		for _, node := range nodes {
			var value T
			errs = append(errs, item(&value)("an entry of "+key, Resolve(node)))
			*to = append(*to, value)
		}
		return errors.Join(errs...)
	}
}
