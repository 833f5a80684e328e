package python

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"autonom/evidence/report"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

const (
	// maxLeftOut is how many packages without a wheel are left out, one by one, before the download is given up.
	maxLeftOut = 5
	// installTimeout bounds one call of pip.
	installTimeout = 10 * time.Minute
	// indexDown is the exit code of install.py for an index that does not answer.
	indexDown = 69
)

// An install is a project's downloaded dependencies.
type install struct {
	dir      string   // as commands see it; empty if there are none
	programs []string // in its bin
	leftOut  []string
	fault    string // why the host's packages have to do
}

// Install downloads the wheels that tree's projects need. Where it cannot, it says so in a gap.
func (p *Python) Install(ctx context.Context, _ string, tree *git.Tree) (env check.Installed, err error) {
	all, installs := findProjects(tree), map[string]install{}
	if len(all) == 0 {
		return env, nil
	}
	if err := p.findPython(ctx); err != nil || p.python == nil {
		return check.Installed{Gaps: []string{"Python 3.8 or newer is not installed, so no Python package was downloaded."}}, err
	}
	for _, pr := range all[:min(len(all), maxProjects)] {
		n := findNeeds(tree, pr, all)
		if !p.python.Pytest && len(pr.tests) > 0 {
			n.packages = append(n.packages, "pytest")
		}
		key := workspace.Key(slices.Concat(n.packages, []string{""}, n.constraints)...)
		in, known := p.installs[key]
		if !known && len(n.packages) > 0 {
			if in, err = p.install(ctx, n); err != nil {
				return env, err
			}
			p.installs[key] = in
		}
		installs[pr.dir] = in
		env.Key, env.Gaps = workspace.Key(env.Key, in.dir), append(env.Gaps, gaps(pr, n, in)...)
	}
	env.Watch = func(inv *check.Invocation) func(*report.Result) { return p.watch(inv, all, installs) }

	// The builder and the repository's setup are not watched, and get the first project's imports this way.
	var dirs []string
	for _, dir := range importPath(all[0], all) {
		dirs = append(dirs, path.Join(workspace.Root, dir))
	}
	env.Settings = []string{strings.TrimSuffix("PYTHONPATH="+strings.Join(dirs, ":")+":"+installs[all[0].dir].dir, ":")}
	return env, nil
}

var credentials = regexp.MustCompile(`//[^/]*@`)

func gaps(pr project, n *needs, in install) (sentences []string) {
	whose := "Python dependencies"
	if pr.dir != "." {
		whose += " of `" + pr.dir + "`"
	}
	list := func(why string, names []string) {
		if len(names) > 0 {
			shown := strings.ReplaceAll(strings.Join(names[:min(len(names), 5)], "\x00"), "`", "")
			shown = strings.ReplaceAll(credentials.ReplaceAllString(report.Clip(shown, 400), "//"), "\x00", "`, `")
			sentences = append(sentences, fmt.Sprintf("%s %s were not downloaded (%d): `%s`.", whose, why, len(names), shown))
		}
	}
	if in.fault != "" {
		sentences = append(sentences, fmt.Sprintf("%s were not downloaded, because %s. The host's installed packages were used.", whose, in.fault))
	}
	list("that come from no index", n.refused)
	list("that have no wheel in the index", in.leftOut)
	if m := pr.manifest; m != nil && m.malformed {
		sentences = append(sentences, fmt.Sprintf("`%s` could not be read, so its dependencies were not downloaded.", path.Join(pr.dir, "pyproject.toml")))
	} else if m.mentions("install_requires") && len(n.packages) == 0 {
		sentences = append(sentences, whose+" in `setup.py` or `setup.cfg` were not downloaded. List them in `requirements.txt`.")
	}
	return sentences
}

var noWheel = regexp.MustCompile(`No matching distribution found for (\S+)`)

// install downloads what it can of n, or finds it in the cache.
func (p *Python) install(ctx context.Context, n *needs) (in install, err error) {
	ix := p.findIndex(ctx)
	if ix.url == "" {
		return install{fault: ix.fault}, nil
	}
	for packages := slices.Clone(n.packages); len(packages) > 0; {
		wanted, pinned := strings.Join(packages, "\n"), strings.Join(n.constraints, "\n")
		dir := workspace.Downloads + "/python/" + workspace.Key(p.python.Executable, p.python.Version, ix.key, wanted, pinned)
		shell := check.Quote(p.python.Executable, "-I", workspace.In+"/install.py", dir, p.python.Pip, nameOf(packages[0])+"/",
			"-r", workspace.In+"/requirements.txt", "-c", workspace.In+"/constraints.txt",
			"--no-build-isolation", "--no-cache-dir", "--no-input", "--quiet", "--retries=1") + " >&2 && { ls " + check.Quote(dir+"/bin") + " 2>/dev/null; true; }"
		if ix.fault != "" { // only the cache can help
			shell = fmt.Sprintf("test -d %s || exit %d\n%s", check.Quote(dir), indexDown, shell)
		}
		programs, log := &report.Log{Limit: 64 << 10}, &report.Log{Limit: 8 << 10}
		res, err := p.ws.Exec(ctx, workspace.Command{Stage: workspace.Fetch, Shell: shell, Timeout: installTimeout, Stdout: programs, Stderr: log,
			Env:   []string{"PYTHONPATH="}, // nor may a program that pip starts import from the repository
			Files: map[string]string{"install.py": script("install.py"), "requirements.txt": wanted, "constraints.txt": pinned}})
		switch {
		case err != nil:
			return in, err
		case res.Exit == 0:
			in.dir, in.programs = dir, strings.Fields(programs.String())
			return in, nil
		case res.Exit == indexDown || res.TimedOut:
			ix.fault = "the index in the host's pip settings does not answer"
			return install{fault: ix.fault}, nil
		}
		missing, before := "", len(packages)
		if m := noWheel.FindStringSubmatch(log.String()); m != nil {
			missing = nameOf(m[1])
			packages = slices.DeleteFunc(packages, func(line string) bool { return nameOf(line) == missing })
		}
		if len(packages) == before || len(in.leftOut) == maxLeftOut {
			return install{fault: "pip says `" + strings.ReplaceAll(firstError(log.String()), "`", "'") + "`"}, nil
		}
		in.leftOut = append(in.leftOut, missing)
	}
	return in, nil
}

func firstError(log string) string {
	if _, rest, ok := strings.Cut(log, "ERROR: "); ok {
		log, _, _ = strings.Cut(rest, "\n")
	}
	return report.LastLine(log)
}
