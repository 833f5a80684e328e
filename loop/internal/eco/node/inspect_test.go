package node

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/loop/internal/check"
)

// release adds a package with these files. fields are more members of its manifest, as JSON.
func (g *registry) release(name, version, fields string, content files) {
	g.publishFiles(name, version, "", content.with(files{"package.json": "{" + fields + "}"}))
}

func (r *rig) apply(base files, name, version string) (files, error) {
	_, tree := r.commit(base)
	edits, err := r.Ecosystems[0].(*Node).Apply(r.t.Context(), tree, name, version)
	head := base.with(nil)
	for _, edit := range edits {
		head[edit.Path] = string(edit.Content)
	}
	return head, err
}

func (r *rig) inspect(base, head files) []check.Inspected {
	_, before := r.commit(base)
	_, after := r.commit(head)
	changes := deps.Diff(before, after, []evidence.FileChange{{Path: "package.json"}, {Path: "package-lock.json"},
		{Path: "pnpm-lock.yaml"}, {Path: "yarn.lock"}, {Path: "bun.lock"}})
	members, err := r.Ecosystems[0].(*Node).Inspect(r.t.Context(), check.Inspection{Base: before, Head: after, Changes: changes})
	if err != nil {
		r.t.Fatalf("%#v\n%v", err, head)
	}
	return members
}

func TestBumpIsAppliedInspectedAndMeasured(t *testing.T) {
	g := newRegistry(t)
	g.release("cart", "1.0.0", `"engines": {"node": ">=12"}`, files{"index.js": "exports.total = (n) => {\n  return n;\n};\n"})
	g.release("cart", "1.1.0", `"engines": {"node": "^14.1 || >=16"}, "dependencies": {"tax": "^1"}, "deprecated": "use basket", "repository": "git+ssh://git@git.test/shop/cart.git"`,
		files{"index.js": "exports.total = (n) => {\n  if (n < 0) {\n    throw new Error('negative');\n  }\n  return n;\n};\n"})
	g.release("cart", "1.2.0", "", files{})
	g.publish("tax", "1.0.0", "node index.js")
	base := files{
		"package.json": "{\n\t\"name\": \"shop\",\n\t\"scripts\": {\"preinstall\": \"\", \"cart\": \"1.0.0\"},\n\t\"devDependencies\": { \"cart\" : \"^1.0.0\" }\n}",
		"package-lock.json": `{"name": "shop", "lockfileVersion": 3, "packages": {"": {"name": "shop", "devDependencies": {"cart": "^1.0.0"}},
			"node_modules/cart": {"version": "1.0.0", "resolved": "https://ours.test/cart/-/cart-1.0.0.tgz"}}}`,
		"a.js":      "const cart = require('cart');\nexports.add = () => {\n  cart.total(1);\n};\n",
		"a.test.js": "require('node:test')('adds', require('./a').add);\n",
	}
	r := newRig(t).start()
	_, err := r.apply(base, "cart", "9.0.0")
	if fault, _ := errors.AsType[*check.Fault](err); fault == nil || fault.What != "`cart` has no version `9.0.0`." {
		t.Errorf("a version that does not exist: got %v", err)
	}
	head, err := r.apply(base, "cart", "1.1.0")
	if err != nil {
		t.Fatalf("%#v", err)
	}
	if want := strings.Replace(base["package.json"], "^1.0.0", "^1.1.0", 1); head["package.json"] != want {
		t.Errorf("got the manifest\n%s", head["package.json"])
	}
	if lock := head["package-lock.json"]; strings.Contains(lock, "127.0.0.1") || !strings.Contains(lock, "https://ours.test/cart/-/cart-1.1.0.tgz") || !strings.Contains(lock, `"^1.1.0"`) {
		t.Errorf("got the lockfile\n%s", lock)
	}

	members := r.inspect(base, head)
	if len(members) != 2 || len(members[0].Uses) != 1 {
		t.Fatalf("got %+v", members)
	}
	cart, tax, use := members[0], members[1], members[0].Uses[0]
	got := fmt.Sprintln(cart.Dependency, cart.Analysed, cart.Runtime.Changed, cart.InstallScript.Changed, cart.Deprecated.Detail, cart.Source, cart.Published, cart.Rollback, use.Symbol, use.Sites[0].Line)
	if want := "{npm cart 1.0.0 1.1.0 true} true true false use basket https://git.test/shop/cart [1.0.0 1.1.0 1.2.0] npm install cart@1.0.0 total 3\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if tax.From != "" || tax.Direct || !tax.InstallScript.Changed || tax.Retracted.Status != evidence.Passed {
		t.Errorf("the package that came with it: got %+v", tax.Member)
	}
	if _, err := fs.ReadFile(cart.Old, "index.js"); err != nil {
		t.Error(err)
	}

	r.mustLoad(head)
	place := use.Places[0]
	lines := r.run("node --test", check.Selection{Cover: []string{place.CoverKey}}).Coverage[place.CoverKey]
	if ran, measured := lines[3]; !slices.Equal(place.Lines, []int{2, 3}) || !lines[2] || ran || !measured {
		t.Errorf("the changed lines %v have the coverage %v", place.Lines, lines)
	}
}

func TestWhatCannotBeComparedIsNotUnchanged(t *testing.T) {
	g := newRegistry(t)
	for _, version := range []string{"1.0.0", "1.1.0"} {
		g.publish("cart", version, "")
		g.release("lint", version, `"bin": {"lint": "index.js"}`, files{"index.js": ""})
	}
	manifest := func(version string) files {
		return files{"package.json": fmt.Sprintf(`{"dependencies": {"cart": "^%s", "lint": %[1]q}}`, version)}
	}
	members := newRig(t).start().inspect(manifest("1.0.0"), manifest("1.1.0"))
	if len(members) != 2 || members[0].Analysed || !strings.Contains(members[0].Why, "both sides install 1.1.0") || members[0].Tool || !members[1].Tool {
		t.Errorf("got %+v", members)
	}
}

func TestApplyMovesAPackageThatOnlyTheLockfileHas(t *testing.T) {
	g := newRegistry(t)
	g.release("cart", "1.0.0", `"dependencies": {"tax": "^1"}`, files{})
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0"} {
		g.publish("tax", version, "")
	}
	base := files{"package.json": `{"dependencies": {"cart": "1.0.0"}}`, "package-lock.json": `{"name": "shop", "lockfileVersion": 3, "packages": {"": {"dependencies": {"cart": "1.0.0"}},
		"node_modules/cart": {"version": "1.0.0", "dependencies": {"tax": "^1"}}, "node_modules/tax": {"version": "1.0.0"}}}`}
	r := newRig(t).start()
	head, err := r.apply(base, "tax", "1.1.0")
	if lock := head["package-lock.json"]; err != nil || head["package.json"] != base["package.json"] || !slices.Equal(deps.Locked("package-lock.json", lock, "tax"), []string{"1.1.0"}) ||
		strings.Contains(lock, "http") || !strings.Contains(lock, `"shop"`) {
		t.Errorf("got %#v and %v", err, head)
	}
	if _, err := r.apply(base, "tax", "2.0.0"); err == nil || !strings.Contains(err.Error(), "does not keep") {
		t.Errorf("a version outside the range: got %v", err)
	}
}
