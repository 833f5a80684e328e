// Package doctor tries what a run needs, and says how to mend what is missing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/config"
	"autonom/loop/git"
)

// Health is how one thing that Examine tried went.
type Health int

// The zero Health is NotTried, so that a forgotten field never shows green.
const (
	NotTried Health = iota
	Healthy
	Warning // runs work, but worse than they could
	Failure // a run could not work
)

// A Diagnosis is one thing that was tried.
type Diagnosis struct {
	Subject  string
	Health   Health
	What     string
	Log, Fix string
}

// A Visit is what Examine learnt of the repository.
type Visit struct {
	Files     fs.FS    // as they are on disk; nil if there are none
	Remotes   []string // addresses, which may hold passwords
	Config    config.Config
	BadConfig bool
}

type doctor struct {
	Visit
	opts     loop.Options
	tell     func(Diagnosis)
	checkout *git.Checkout
	base     evidence.Revision
	mirror   *git.Mirror // nil unless it holds the base
}

// Examine tries what a run needs, on the HEAD of the repository at dir, and tells of each thing in turn, redacted.
// It goes on past a failure where it can. It calls no model, and writes nothing to the repository.
// An empty dir tries this machine alone.
func Examine(ctx context.Context, o loop.Options, dir string, tell func(Diagnosis)) Visit {
	secrets := o.Redactor()
	d := &doctor{opts: o, Visit: Visit{Config: config.Default()}, tell: func(found Diagnosis) {
		found.What, found.Log, found.Fix = secrets.String(found.What), secrets.String(found.Log), secrets.String(found.Fix)
		if ctx.Err() == nil {
			tell(found)
		}
	}}
	runner := d.sandbox(ctx)
	if dir != "" {
		d.repository(ctx, dir, runner)
		d.config(ctx)
	}
	var rehearsal *loop.Rehearsal
	if runner != nil {
		rehearsal = d.equip(ctx, runner)
		if rehearsal != nil {
			defer rehearsal.Close()
		}
	}
	d.checks(ctx, rehearsal)
	d.builder(ctx, rehearsal)
	return d.Visit
}

func (d *doctor) fail(subject string, err error) {
	problem := loop.ProblemOf(err)
	d.tell(Diagnosis{Subject: subject, Health: Failure, What: problem.What, Log: problem.Log, Fix: problem.Next})
}

// sandbox returns a Runner, or nil if there can be none.
func (d *doctor) sandbox(ctx context.Context) *loop.Runner {
	o := d.opts
	o.NoBuilder = true
	runner, err := loop.New(ctx, o)
	switch {
	case errors.Is(err, loop.ErrNoSandbox):
		what, advice, _ := strings.Cut(strings.TrimPrefix(err.Error(), loop.ErrNoSandbox.Error()+": "), "\n")
		d.tell(Diagnosis{Subject: "sandbox", Health: Failure, What: what, Fix: advice})
	case err != nil:
		d.tell(Diagnosis{Subject: "settings", Health: Failure, What: err.Error()})
		d.tell(Diagnosis{Subject: "sandbox", What: "not tried, since the settings are wrong"})
	case o.Unsandboxed:
		d.tell(Diagnosis{Subject: "sandbox", Health: Warning, What: "none: the repository's code runs with your files and network",
			Fix: "Leave out `--sandbox none`. The App and the Action never run without a sandbox."})
	default:
		d.tell(Diagnosis{Subject: "sandbox", Health: Healthy, What: "bubblewrap ran a trial command"})
	}
	if err != nil {
		return nil
	}
	return runner
}

func (d *doctor) repository(ctx context.Context, dir string, runner *loop.Runner) {
	if top, err := git.TopLevel(dir); err == nil {
		d.Files = os.DirFS(top)
	}
	if err := d.open(ctx, dir, runner); err != nil {
		d.tell(Diagnosis{Subject: "repository", Health: Failure, What: err.Error()})
		return
	}
	what := fmt.Sprintf("%s, at %.7s on %s", d.checkout.Dir, d.base.Commit, cmp.Or(d.base.Name, "no branch"))
	if dirty, _ := d.checkout.Dirty(ctx); dirty { // only a courtesy
		what += "; uncommitted work takes no part in a run"
	}
	d.tell(Diagnosis{Subject: "repository", Health: Healthy, What: what})
}

func (d *doctor) open(ctx context.Context, dir string, runner *loop.Runner) (err error) {
	if d.checkout, err = git.OpenCheckout(ctx, dir); err != nil {
		return err
	}
	if d.Remotes, err = d.checkout.Remotes(ctx); err != nil {
		return err
	}
	if d.base, err = d.checkout.Resolve(ctx, "HEAD"); err != nil || runner == nil {
		return err
	}
	mirror, err := runner.Mirror(ctx, d.checkout.Key())
	if err != nil {
		return err
	}
	if err = mirror.Import(ctx, d.checkout, d.base.Commit); err == nil {
		d.mirror = mirror
	}
	return err
}

// A configFile is a config as one tree has it. Without one, name is empty.
type configFile struct {
	name  string
	rules config.Config
	err   error
}

func configIn(tree fs.FS) configFile {
	rules, err := config.Load(tree)
	return configFile{config.Find(tree), rules, err}
}

// config prefers the file on disk to HEAD's, so that an edit can be tried before it is committed.
func (d *doctor) config(ctx context.Context) {
	var known []configFile // HEAD's, then the disk's
	if d.mirror != nil {
		if tree, err := d.mirror.Tree(ctx, d.base.Commit); err == nil { // the fetch reports one that cannot be read
			known = append(known, configIn(tree))
			tree.Close()
		}
	}
	if d.Files != nil && (len(known) == 0 || config.Find(d.Files) != "") {
		known = append(known, configIn(d.Files))
	}
	if len(known) == 0 {
		d.tell(Diagnosis{Subject: "config", What: "not tried, since the repository could not be read"})
		return
	}
	committed, latest := known[0], known[len(known)-1]
	d.Config, d.BadConfig = latest.rules, latest.err != nil || committed.err != nil
	found := Diagnosis{Subject: "config", Health: Healthy, What: latest.name + " is valid"}
	switch {
	case latest.err != nil:
		found.Health, found.What, found.Fix = Failure, latest.err.Error(), "Correct the file. `autonom init --schema` describes every key."
	case committed.err != nil:
		found.Health, found.What, found.Fix = Failure, "as committed, "+committed.err.Error(), "Commit your correction: runs read the committed file."
	case latest.name == "":
		found.What = "there is none, so the defaults apply; `autonom init` writes one"
	case committed.name == "" || !reflect.DeepEqual(committed.rules, latest.rules):
		found.Health, found.What, found.Fix = Warning, latest.name+" is valid, and is tried below, but is not committed", "Commit it: runs read the committed file."
	case d.Config.Shadow:
		found.What += "; in shadow mode, nothing is written to GitHub"
	}
	d.tell(found)
}

// equip gives a rehearsal, or nil. Without a repository, that is an empty one for the builder to start in.
func (d *doctor) equip(ctx context.Context, runner *loop.Runner) *loop.Rehearsal {
	var err error
	job := loop.Job{Repo: d.mirror, Base: d.base}
	if job.Repo == nil {
		if job.Repo, err = runner.Mirror(ctx, "doctor"); err != nil {
			d.fail("worktree", err)
			return nil
		}
	}
	rehearsal, err := runner.Rehearse(ctx, job, d.Config)
	if err != nil {
		d.fail("worktree", err)
		return nil
	}
	return rehearsal
}
