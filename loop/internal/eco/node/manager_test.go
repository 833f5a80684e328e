package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
	"autonom/loop/internal/workspace"
)

func TestManagerIsChosenAsTheRepositoryDoes(t *testing.T) {
	t.Parallel()
	const ci = ".github/workflows/ci.yml"
	r := newRig(t)
	for want, repo := range map[string]files{
		"npm install  []":                     {},
		"npm ci  []":                          {"package-lock.json": "{}"},
		"pnpm install --frozen-lockfile  [8]": {"pnpm-lock.yaml": "lockfileVersion: '6.0'"},
		"pnpm install --frozen-lockfile 9.1.0 [] (as `packageManager` says; `package-lock.json` was not used)": {
			"package.json": `{"packageManager": "pnpm@9.1.0+sha512.12"}`, "pnpm-lock.yaml": "", "package-lock.json": "{}",
		},
		"yarn install --frozen-lockfile 1 [] (as the repository's CI does; `package-lock.json` was not used)": {
			"yarn.lock": "# yarn lockfile v1", "package-lock.json": "{}", ci: "jobs: {a: {steps: [{run: yarn --frozen-lockfile && yarn test}]}}",
		},
		"yarn install --immutable >=2 [3] to start `.yarn/y.cjs`": {
			"package.json": `{"packageManager": "yarn@3.8.4"}`, "yarn.lock": "__metadata:\n  version: 6", ".yarnrc.yml": "yarnPath: .yarn/y.cjs", ".yarn/y.cjs": "",
		},
		"yarn install 1 [] (as the repository's CI does; `package-lock.json` was not used)": {
			"yarn.lock": "# yarn lockfile v1", "package-lock.json": "{}", ci: "jobs: {a: {steps: [{run: yarn && yarn verify}]}}",
		},
		"yarn install 1 []":                      {"yarn.lock": "# yarn lockfile v1", ci: "jobs: {a: {steps: [{run: yarn && yarn test}]}}"},
		"yarn install --immutable >=2 [3]":       {"yarn.lock": "__metadata:\n  version: 6"},
		"bun install --frozen-lockfile 1.2.3 []": {"bun.lock": "{}", ".tool-versions": "nodejs 22\nbun 1.2.3 # pinned"},
	} {
		_, tree := r.commit(files{"package.json": "{}"}.with(repo))
		p := readProject(tree, ".")
		c := chooseManager(tree, p, workflow.Read(tree))
		if got := fmt.Sprint(newPlan(tree, p, kit{manager: c}).command(), " ", c.need.Versions, " ", c.need.Hints, c.note); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestNodeIsOneThatThePinnedPnpmRunsOn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for version, want := range map[string]string{"7.29.1": "18", "7.33.0": "", "8.2.0": "18", "9.1.0": "", "11.2.2": ">=22.13"} {
		_, tree := r.commit(files{"package.json": `{"packageManager": "pnpm@` + version + `"}`})
		p := readProject(tree, ".")
		if got := nodeNeed(tree, p, chooseManager(tree, p, workflow.Hints{}), workflow.Hints{}).Versions; got != want {
			t.Errorf("pnpm %s: got %q, want %q", version, got, want)
		}
	}
}

// lockWith has a repository's own manager write its lockfile, as if from another mirror.
func (r *rig) lockWith(repo files) files {
	r.t.Helper()
	_, tree := r.commit(repo)
	n, p := r.Ecosystems[0].(*Node), projects(tree)[0]
	pl := newPlan(tree, p, must(n.equip(r.t.Context(), tree, p)))
	in, err := n.installAlone(r.t.Context(), pl)
	if err != nil {
		r.t.Fatalf("%#v", err)
	}
	return files{pl.lockfile(): n.registry.MoveTarballs(string(must(fs.ReadFile(in.FS(), pl.lockfile()))), "https://mirror.invalid/other")}
}

func TestEachManagerInstallsItsFrozenLockfile(t *testing.T) {
	tools := filepath.Join(os.Getenv("AUTONOM_TEST_TOOLS"), "node_modules")
	for _, c := range []struct{ manager, bin, node string }{
		{"pnpm@10.34.9", ".bin", "node"}, {"yarn@1.22.22", "yarn/bin", "node"}, {"yarn@4.19.0", "@yarnpkg/cli-dist/bin", "yarn node"}, {"bun@1.5.0", ".bin", "node"},
	} {
		t.Run(c.manager, func(t *testing.T) {
			t.Setenv("PATH", filepath.Join(tools, c.bin)+":"+os.Getenv("PATH"))
			g := newRegistry(t)
			g.publish("pad", "1.0.0", "")
			g.publish("@shop/extra", "1.0.0", "")
			manifest := func(more string) files {
				return files{"package.json": fmt.Sprintf(`{"name": "shop", "packageManager": %q, "scripts": {"test": "NODE_OPTIONS=--no-warnings node --test"}, "dependencies": {"pad": "^1.0.0"%s}}`, c.manager, more)}
			}
			repo := manifest("").with(files{".yarnrc.yml": "npmRegistryServer: https://elsewhere.test\nnpmMinimalAgeGate: 0\n"})
			repo["a.test.js"] = "require('node:test')('a', () => {})"
			r := newRig(t).start()
			repo = repo.with(r.lockWith(repo))

			g.publish("pad", "1.1.0", "")
			r.start().mustLoad(repo)
			r.wantOutput(c.node+` -p 'require("pad")'`, "1.0.0")
			if got := strings.Join(g.fetched, " "); got != "pad-1.0.0.tgz" {
				t.Errorf("the downloads were %s", got)
			}
			program, _, _ := strings.Cut(c.manager, "@")
			if res := r.run(program+" run test", check.Selection{}); !res.Selective {
				t.Errorf("a script that sets NODE_OPTIONS is not watched: %s", res.Log)
			}
			r.wantBuilderToAdd("@shop/extra", repo)
			_, err := r.load(repo.with(manifest(`, "@shop/extra": "1"`)))
			if fault, is := errors.AsType[*check.Fault](err); !is || !strings.Contains(strings.ReplaceAll(strings.ToLower(fault.Log), " ", ""), "lockfile") {
				t.Errorf("with a stale lockfile, got %#v", err)
			}
		})
	}
}

func TestALockedVersionThatTheRegistryLacksIsNamed(t *testing.T) {
	t.Setenv("PATH", filepath.Join(os.Getenv("AUTONOM_TEST_TOOLS"), "node_modules", ".bin")+":"+os.Getenv("PATH"))
	for _, manager := range []string{"", `"packageManager": "pnpm@10.34.9",`} {
		g := newRegistry(t)
		g.publish("left-pad", "1.0.0", "")
		repo := files{"package.json": `{` + manager + `"scripts": {"test": "node --test"}, "dependencies": {"left-pad": "1"}}`}
		r := newRig(t).start()
		repo = repo.with(r.lockWith(repo))

		newRegistry(t)
		_, err := newRig(t).start().load(repo)
		if fault, is := errors.AsType[*check.Fault](err); !is || !strings.Contains(fault.What, "does not have `left-pad@1.0.0`") {
			t.Errorf("%s got %#v", manager, err)
		}
	}
}

// The registry's npm 10 is a script, since the tests cannot download the real one.
func TestALockfileThatOnlyNpm11FindsIncompleteIsInstalled(t *testing.T) {
	g := newRegistry(t)
	g.publish("other-system", "1.0.0", "")
	g.publishFiles("tool", "1.0.0", "", files{"package.json": `{"optionalDependencies": {"other-system": "1"}}`, "index.js": "module.exports = 'tool';"})
	g.publishFiles("npm", "10.0.0", "", files{
		"package.json": `{"bin": {"npm": "npm.sh"}}`, "npm.sh": "#!/bin/sh\nPATH=${PATH#*_npx*:} exec npm install --no-save --omit=optional",
	})
	r := loaded(t, files{
		"package.json": `{"dependencies": {"tool": "1"}, "scripts": {"test": "node --test"}}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"tool": "1"}},
			"node_modules/tool": {"version": "1.0.0", "optionalDependencies": {"other-system": "1"}}}}`,
	})
	r.wantOutput(`node -p 'require("tool")'`, "tool")
}

func TestBunsBinaryLockfileIsInstalledThroughTheProxy(t *testing.T) {
	t.Setenv("PATH", filepath.Join(os.Getenv("AUTONOM_TEST_TOOLS"), "node_modules/.bin")+":"+os.Getenv("PATH"))
	g := newRegistry(t)
	g.publish("pad", "1.0.0", "")
	repo := files{
		"package.json": `{"packageManager": "bun@1.5.0", "scripts": {"test": "bun test"}, "dependencies": {"pad": "^1.0.0"}}`,
		"bunfig.toml":  "[install]\nsaveTextLockfile = false",
	}
	r := newRig(t).start()
	_, tree := r.commit(repo)
	n, p := r.Ecosystems[0].(*Node), projects(tree)[0]
	in := must(n.installAlone(t.Context(), newPlan(tree, p, must(n.equip(t.Context(), tree, p)))))
	repo[binaryLockfile] = strings.ReplaceAll(string(must(fs.ReadFile(in.FS(), binaryLockfile))), "127.0.0.1", "a.invalid")

	g.publish("pad", "1.1.0", "")
	r.start().mustLoad(repo)
	r.wantOutput(`node -p 'require("pad")'`, "1.0.0")
	_, err := r.load(repo.with(files{"package.json": strings.Replace(repo["package.json"], "^1.0.0", "^1.1.0", 1)}))
	if fault, is := errors.AsType[*check.Fault](err); !is || !strings.Contains(fault.Log, "lockfile is frozen") {
		t.Errorf("with a stale lockfile, got %#v", err)
	}
}

// wantBuilderToAdd has a builder add a package with the repository's manager. The lockfile must keep to its own registry.
func (r *rig) wantBuilderToAdd(name string, repo files) {
	r.t.Helper()
	_, tree := r.commit(repo)
	c := chooseManager(tree, projects(tree)[0], workflow.Hints{})
	var out strings.Builder
	res := must(r.Workspace.Exec(r.t.Context(), workspace.Command{Stage: workspace.Build, Registries: true, Stdout: &out, Stderr: &out, Shell: c.program + " add " + name}))
	lock := string(must(os.ReadFile(filepath.Join(r.Workspace.Worktree.Dir, c.lockfile))))
	if res.Exit != 0 || !strings.Contains(lock, name) || strings.Contains(lock, "127.0.0.1") {
		r.t.Errorf("the builder's manager said\n%s\nand wrote\n%s", &out, lock)
	}
}

func TestPinnedNodeIsFetchedOrNamed(t *testing.T) {
	g := newRegistry(t)
	g.publishFiles(nodePackage, "98.1.0", "", files{"bin/node": "#!/bin/sh\necho v98.1.0"})
	t.Setenv("AUTONOM_CACHE_DIR", "")
	r := loaded(t, files{"package.json": `{"engines": {"node": ">=98"}}`})
	r.wantOutput("node --version", "v98.1.0")

	_, err := r.load(files{"package.json": `{"scripts": {"test": "node --test"}}`, ".nvmrc": "v97.2\r\n"})
	if fault, is := errors.AsType[*check.Fault](err); !is || !strings.HasPrefix(fault.What, "`.nvmrc` asks for Node.js 97.2,") {
		t.Errorf("got %#v", err)
	}
	r.Config.Checks = []config.Check{{Run: "make test"}}
	if failed := r.mustLoad(files{"package.json": `{"dependencies": {"absent": "1"}}`}).Failed; len(failed) != 1 {
		t.Errorf("a manifest that a script may use gave the failures %v", failed)
	}
	if gaps := r.mustLoad(files{"a.test.js": "require('node:test');", "site/package.json": `{"dependencies": {"absent": "1"}}`}).Gaps; len(gaps) != 1 {
		t.Errorf("a manifest that no check uses gave the gaps %q", gaps)
	}
}
