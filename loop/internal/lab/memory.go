package lab

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/atomicfile"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// memoryFormat changes whenever remembered results would be read differently.
const memoryFormat = "4"

// A Memory is what earlier runs have found out about a base. It holds only green results,
// since a failure can excuse another only if it is seen in the same run.
type Memory struct {
	// Known is set if the base has been set up before.
	Known   bool
	Setup   check.Setup
	Results map[string]report.Result // by the check's name
	// Builders names the checks that leave files for later ones.
	Builders []string

	commit, file string
	warm         string // the key of the build cache of its dependencies alone, unless there is one
	built        string // the key under which to keep what its checks build, unless that is done
}

// Recall installs a base, and puts its build caches under those of all later commands.
func (l *Lab) Recall(ctx context.Context, commit string, checks []config.Check) (*Memory, error) {
	env, err := l.Env(ctx, commit)
	if err != nil {
		return nil, err
	}
	var commands []string
	for _, c := range checks {
		commands = append(commands, c.Describe())
	}
	fingerprint, err := l.benches[0].Fingerprint(ctx, commands...)
	if err != nil {
		return nil, err
	}
	surroundings, err := l.repo.Surroundings(ctx)
	if err != nil {
		return nil, err
	}
	ws := l.benches[0].Workspace
	described, _ := json.Marshal(checks) // plain values cannot fail
	depsKey := workspace.Key(env.Key, fingerprint)
	treeKey := workspace.Key(memoryFormat, depsKey, env.Tree.ID, string(described), surroundings)
	m := &Memory{commit: commit, file: filepath.Join(ws.RepoDir, "baseline", treeKey)}
	if warmKey := workspace.Key("warm", depsKey); !ws.Reuse(warmKey) {
		m.warm = warmKey
	}
	switch {
	case !ws.Reuse(depsKey):
		m.built = depsKey
	case !ws.Reuse(treeKey):
		m.warm, m.built = "", treeKey
	default:
		m.warm = ""
	}
	if !m.read() {
		m.Known, m.Results = false, map[string]report.Result{}
	}
	for _, name := range m.Builders {
		l.builders.Store(name, true)
	}
	for _, c := range checks {
		l.ran(Experiment{Commit: commit, Check: c}, m.Results[c.Name])
	}
	return m, nil
}

func (m *Memory) read() bool {
	f, err := os.Open(m.file)
	if err != nil {
		return false
	}
	defer f.Close()
	_ = os.Chtimes(m.file, time.Time{}, time.Now()) // its last use decides when it is evicted
	return gob.NewDecoder(f).Decode(m) == nil && m.Results != nil
}

// Warm compiles what the base's checks depend on, so that two commits need not both do so side by side.
func (l *Lab) Warm(ctx context.Context, m *Memory, checks []config.Check) error {
	commands := l.envs[m.commit].Warmers(checks)
	if m.warm == "" || len(commands) == 0 {
		return nil
	}
	ws := l.benches[0].Workspace
	_, err := l.Load(ctx, m.commit)
	if _, failed := errors.AsType[*check.Fault](err); failed {
		return nil // the checks will tell of it
	} else if err != nil {
		return err
	}
	for _, c := range commands {
		if _, err := ws.Exec(ctx, c); err != nil { // the checks will tell of what does not compile
			return err
		}
	}
	ws.Keep(m.warm)
	m.warm = ""
	return nil
}

// Remember stores the green outcomes of whole checks on the base, and what they have built.
func (l *Lab) Remember(m *Memory, es []Experiment, outcomes []Outcome) error {
	if i := slices.IndexFunc(l.benches, func(b *bench) bool { return b.commit == m.commit }); i >= 0 && m.built != "" {
		l.benches[i].Workspace.Keep(m.built)
		m.built = ""
	}
	allGreen := !slices.ContainsFunc(outcomes, func(o Outcome) bool { return !o.Attempts[0].Green() })
	for i, o := range outcomes {
		// A red check runs again next time, and may need what an earlier one leaves.
		if o.Attempts[0].Green() && (allGreen || !o.Left) {
			m.Results[es[i].Check.Name] = o.Attempts[0]
		}
		if o.Left && o.Attempts[0].Report == nil && !slices.Contains(m.Builders, es[i].Check.Name) {
			m.Builders = append(m.Builders, es[i].Check.Name)
		}
		m.Setup = o.Setup
	}
	m.Known = true
	return atomicfile.Write(m.file, func(w io.Writer) error { return gob.NewEncoder(w).Encode(m) })
}
