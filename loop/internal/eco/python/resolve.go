package python

// This file has a project's own manager say which versions it needs. That may run the repository's build code,
// so only the list that it prints is kept. The environment is then made from that list alone.

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/workspace"
)

const (
	pinnedFile = "pinned.txt"
	maxPinned  = 16 << 20
)

// A resolution asks for the versions of one project.
type resolution struct {
	want    check.Want
	project project
	all     []project
	python  pin.Chosen
	base    *baseline
	lock    string // the name of the lockfile that counts, if any
	selection
	// unbuilt leaves the project itself out.
	unbuilt bool
	// relock lets uv bring its lockfile up to date.
	relock bool
	// preferred is the list of an earlier resolution, whose versions are kept where they still fit.
	preferred string
	// day, if set, leaves out the versions that came later.
	day time.Time
}

// lockRegistry is a command of sed that leads uv.lock to the proxy.
const lockRegistry = `s|registry = "http[^"]*"|registry = "'"$UV_DEFAULT_INDEX"'"|`

// key changes whenever the resolution could come out differently.
func (r resolution) key() string {
	parts := []string{installFormat, r.project.dir, r.python.String(), r.lock, fmt.Sprint(r.selection, r.unbuilt, r.relock, r.day.Unix()), r.preferred}
	for _, file := range r.want.Tree.Named("pyproject.toml", "setup.py", "setup.cfg", "uv.toml", "uv.lock", "poetry.lock") {
		parts = append(parts, file, r.want.Tree.ObjectID(file))
	}
	files, _ := r.requirementFiles()
	for _, file := range slices.Sorted(maps.Keys(files)) {
		parts = append(parts, file, files[file])
	}
	return "python-" + workspace.Key(parts...)
}

// resolve gives a requirements file in which every version is exact.
func (p *Python) resolve(ctx context.Context, r resolution) (string, error) {
	return p.ws.Note(r.key(), func() (pinned string, err error) {
		if err := p.failed[r.key()]; err != nil {
			return "", err
		}
		c, fault, err := p.resolver(ctx, r)
		if err != nil {
			return "", err
		}
		if err := p.ws.Checkout(ctx, r.want.Commit); err != nil {
			return "", err
		}
		files, _ := r.requirementFiles()
		if err := p.ws.Add(files); err != nil {
			return "", err
		}
		if err := check.Must(ctx, p.ws, c, fault); err != nil {
			p.failed[r.key()] = err
			return "", err
		}
		err = p.ws.ReadOut(pinnedFile, maxPinned, func(from io.Reader) error {
			text, err := io.ReadAll(from)
			pinned = strings.ReplaceAll(string(text), "file://"+p.ws.Seen(workspace.Root), "file://"+workspace.Root)
			return err
		})
		return pinned, err
	})
}

func (p *Python) resolver(ctx context.Context, r resolution) (c workspace.Command, fault check.Fault, err error) {
	uv, err := p.installer(ctx, r.python)
	if err != nil {
		return c, fault, err
	}
	c = p.download(ctx, "")
	c.Dir, c.Path, c.Env = r.project.dir, uv.Path, []string{"UV_PYTHON=" + r.python.File, "AUTONOM_PINNED=" + path.Join(workspace.Out, pinnedFile)}
	fault = check.Fault{
		What: fmt.Sprintf("`%s` could not be installed as it is.", path.Join(r.project.dir, r.lock)),
		Next: "Check that it agrees with `pyproject.toml`, and commit it as its manager writes it.",
	}
	var bin string
	switch r.lock {
	case "uv.lock":
		c.Shell += "sed '" + lockRegistry + "' uv.lock >uv.lock.new && mv uv.lock.new uv.lock\n" +
			`uv export --all-packages --no-header --no-annotate --quiet -o "$AUTONOM_PINNED"` + options("--extra", r.extras) + options("--group", r.groups)
		if !r.relock {
			c.Shell += " --locked"
		}
		if version := r.project.manifest.pyproject.Tool.UV.Version; version != "" {
			bin, err = p.tool(ctx, "uv"+withOperator(version))
		}
	case "poetry.lock":
		c.Shell += `poetry export --no-interaction --without-urls -o "$AUTONOM_PINNED"` + options("--extras", r.extras) + options("--with", r.groups)
		c.Env = append(c.Env, "POETRY_VIRTUALENVS_CREATE=false")
		bin, err = p.poetry(ctx)
	default:
		if !r.day.IsZero() {
			c.Env = append(c.Env, "UV_DEFAULT_INDEX="+p.indexOf(ctx, r.day))
		}
		c.Offer("wanted.in", strings.Join(r.inputs(), "\n"))
		c.Offer(pinnedFile, r.preferred)
		c.Shell += fmt.Sprintf(`cat %[1]s/%[2]s >"$AUTONOM_PINNED" && cat %[1]s/wanted.in >.wanted.in
uv pip compile --no-config --no-header --no-annotate --quiet -o "$AUTONOM_PINNED" .wanted.in`, workspace.In, pinnedFile)
		c.Shell += options("--group", slices.DeleteFunc(slices.Clone(r.groups), func(name string) bool { return r.project.manifest.pyproject.Groups[name] == nil }))
		if m := r.project.manifest; m != nil && len(m.pyproject.Build.Requires) == 0 {
			c.Offer("build.in", legacyBuilder)
			c.Shell += " --build-constraint " + workspace.In + "/build.in"
		}
		fault = check.Fault{What: fmt.Sprintf("The Python dependencies of `%s` could not be resolved.", r.project.dir), Next: nextForIndex}
	}
	if bin != "" {
		c.Path = append([]string{bin}, c.Path...)
	}
	return c, fault, err
}

func (p *Python) poetry(ctx context.Context) (bin string, err error) {
	return p.tool(ctx, "poetry", "poetry-plugin-export")
}

func withOperator(version string) string {
	if version[0] >= '0' && version[0] <= '9' {
		return "==" + version
	}
	return version
}

func options(name string, values []string) (text string) {
	for _, value := range values {
		text += " " + name + " " + word(value)
	}
	return text
}

// inputs lists what a project without a lockfile asks for, as lines of a requirements file in its directory.
func (r resolution) inputs() []string {
	lines, m := slices.Clone(r.lines), r.project.manifest
	for _, file := range r.files {
		lines = append(lines, "-r "+file)
	}
	if m == nil {
		return lines
	}
	switch {
	case !r.unbuilt && m.installable() && len(r.extras) > 0:
		lines = append(lines, "-e .["+strings.Join(r.extras, ",")+"]")
	case !r.unbuilt && m.installable():
		lines = append(lines, "-e .")
	default:
		lines = append(lines, m.pyproject.Project.Dependencies...)
		for _, extra := range r.extras {
			lines = append(lines, m.pyproject.Project.Extras[extra]...)
		}
	}
	for _, group := range r.groups {
		lines = append(lines, m.legacyGroup(group)...)
	}
	lines = slices.DeleteFunc(lines, remoteLine.MatchString)
	// A package of this repository must not be taken from the index.
	for _, other := range r.all {
		if other.dir != r.project.dir && other.manifest.installable() && m.requires(other.manifest.name()) {
			up := strings.Repeat("../", strings.Count(path.Join(r.project.dir, "x"), "/"))
			lines = append(lines, "-e ./"+up+other.dir)
		}
	}
	return lines
}

var localLine = lazy.Compile(`^(?:-e +|\S+ @ )?(file://\S+|\.[^;]*?)(?: *;.*| +--hash.*)?$`)

// splitLocal takes the repository's own packages out of a pinned list, and gives their paths from its root.
func splitLocal(pinned, dir string) (others string, local []string) {
	for line := range strings.Lines(strings.ReplaceAll(pinned, "\\\n", "")) {
		m := localLine.FindStringSubmatch(strings.TrimSpace(line))
		if m == nil {
			others += line
			continue
		}
		place := path.Join(dir, m[1])
		if address, err := url.Parse(m[1]); err == nil && address.Scheme == "file" {
			place = path.Join(".", strings.TrimPrefix(address.Path, workspace.Root))
		}
		place, _, _ = strings.Cut(place, "[")
		local = append(local, place)
	}
	return others, local
}
