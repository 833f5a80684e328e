package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"text/template"

	"autonom/evidence/lazy"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/eco"
	"autonom/templates"
)

// A Starter is the first config for a repository, and what it rests on.
type Starter struct {
	// Checks are found by each run too, so the config only shows them in a comment:
	// a list would miss later projects, and make a missing linter block a run.
	Checks []config.Check
	// CI holds the services of the repository's own CI, with their settings.
	CI     config.Config
	Gaps   []string // sentences on what was left out
	Config string
}

// Propose looks at the files of the repository that holds dir, committed or not. It runs none of them, and writes nothing there.
func Propose(ctx context.Context, dir string) (s Starter, err error) {
	if err := s.detect(ctx, dir); ctx.Err() != nil {
		return s, ctx.Err()
	} else if err != nil { // runs detect for themselves, so the config is as good without
		s.Gaps = append(s.Gaps, "The files could not be searched for checks: "+err.Error())
	}
	page, err := template.New("autonom.yml.tmpl").Funcs(template.FuncMap{"flow": flow, "quote": strconv.Quote, "setting": setting}).ParseFS(templates.FS, "starter/autonom.yml.tmpl")
	if err != nil {
		return s, err
	}
	var text bytes.Buffer
	err = page.Execute(&text, s)
	s.Config = text.String()
	return s, err
}

func (s *Starter) detect(ctx context.Context, dir string) error {
	scratch, err := os.MkdirTemp("", "autonom-init-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	mirror, err := git.OpenMirror(ctx, scratch)
	if err != nil {
		return err
	}
	tree, err := mirror.Glance(ctx, dir)
	if err != nil {
		return err
	}
	s.Checks, s.Gaps = eco.Detect(tree)
	s.CI, _ = eco.FromCI(tree, nil)
	return tree.Close()
}

var plainYAML = lazy.Compile(`^[a-z][\w./ -]*[\w./]$`)

// setting writes NAME=value as an entry of YAML.
func setting(entry string) string {
	name, value, _ := strings.Cut(entry, "=")
	return name + ": " + strconv.Quote(value)
}

// flow writes a check as one line of YAML, whatever its directory is called.
func flow(c config.Check) string {
	quoted := func(text string) string {
		if plainYAML.MatchString(text) && text != "null" {
			return text
		}
		return strconv.Quote(text) // YAML knows Go's escapes
	}
	var fields []string
	if len(c.Name) <= 50 { // the config takes no longer one, and needs none
		fields = append(fields, "name: "+quoted(c.Name))
	}
	fields = append(fields, "run: "+quoted(c.Run))
	if c.Dir != "" {
		fields = append(fields, "dir: "+quoted(c.Dir))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// WriteNew creates the file name, a slash-separated path below top, with its directories. It follows
// no link, and leaves whatever has that name alone: the error then wraps fs.ErrExist.
func WriteNew(top, name, text string) error {
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	dir := ""
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		dir = path.Join(dir, part)
		if err := root.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("writing %s: %w", name, err)
		}
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("%s was not written: %s is a symbolic link or a file; make it a real directory", name, dir)
		}
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil { // half a file would never be replaced
		return errors.Join(fmt.Errorf("writing %s: %w", name, err), root.Remove(name))
	}
	return nil
}
