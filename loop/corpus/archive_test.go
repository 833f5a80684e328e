package corpus_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"
)

// An archive is a project, a part or a case.
type archive struct {
	name, about             string
	from, test, class, want string
	with                    []string
	sections                []txtar.File
}

// read loads an archive by its path under testdata, without the extension.
func read(name string) (*archive, error) {
	file, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSpace(string(file.Comment)), "\n")
	a := &archive{name: name, about: lines[0], sections: file.Files}
	var with string
	settings := map[string]*string{"from": &a.from, "with": &with, "test": &a.test, "class": &a.class, "want": &a.want}
	for _, line := range lines[1:] {
		key, value, _ := strings.Cut(line, ": ")
		if settings[key] == nil {
			return nil, fmt.Errorf("%s: unknown setting %q", name, line)
		}
		*settings[key] = value
	}
	a.with = strings.Fields(with)
	return a, nil
}

// A tree is a directory, and what the archives that made it say besides files.
type tree struct {
	dir                                        string
	test, task, proposal, oracle, beforeOracle string
}

// apply adds an archive to the tree, after the project and the parts that it names.
func (tr *tree) apply(name string) error {
	a, err := read(name)
	if err != nil {
		return err
	}
	if a.from != "" {
		if err := tr.apply("projects/" + a.from); err != nil {
			return err
		}
	}
	for _, part := range a.with {
		if err := tr.apply("parts/" + part); err != nil {
			return err
		}
	}
	if a.test != "" {
		tr.test = a.test
	}
	for _, s := range a.sections {
		if err := tr.section(s.Name, string(s.Data)); err != nil {
			return fmt.Errorf("%s: %s: %w", name, s.Name, err)
		}
	}
	return nil
}

func (tr *tree) section(name, text string) error {
	texts := map[string]*string{"task": &tr.task, "proposal": &tr.proposal, "oracle": &tr.oracle, "before oracle": &tr.beforeOracle}
	if field := texts[name]; field != nil {
		*field = text
		return nil
	}
	if name == "shell" {
		_, err := tr.sh(text)
		return err
	}
	verb, file, ok := strings.Cut(name, " ")
	if !ok {
		verb, file = "write", name
	}
	file = filepath.Join(tr.dir, file)
	old, err := os.ReadFile(file)
	switch verb {
	case "write":
		err = os.MkdirAll(filepath.Dir(file), 0o755)
	case "append":
		text = string(old) + text
	case "edit":
		if err == nil {
			text, err = patch(string(old), text)
		}
	case "delete":
		return os.Remove(file)
	default:
		return errors.New("unknown kind of section")
	}
	if err != nil {
		return err
	}
	return os.WriteFile(file, []byte(text), 0o644)
}

func patch(text, diff string) (string, error) {
	text = "\n" + text // so that a hunk matches whole lines only
	for hunk := range strings.SplitSeq(diff, "@@\n") {
		before, after := "\n", "\n"
		for line := range strings.Lines(hunk) {
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		if n := strings.Count(text, before); n != 1 {
			return "", fmt.Errorf("this hunk fits in %d places, not in one:\n%s", n, hunk)
		}
		text = strings.Replace(text, before, after, 1)
	}
	return text[1:], nil
}

// sh runs a script of the corpus's own on the host. A case's code runs only in the sandbox.
func (tr *tree) sh(script string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = tr.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return string(out), nil
}
