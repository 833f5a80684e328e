package rust

// This file chooses the features with which a workspace is tested.

import (
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/eco/workflow"
)

const (
	// callsCargo allows for settings before the command, and for the usual toolchain's name.
	callsCargo = `^(?:\w+=\S* )*cargo(?: \+stable)? `
	// neutralOptions choose neither another system nor a part of the workspace.
	neutralOptions = `(?: -v+| --(?:verbose|all|workspace|locked|all-targets|tests|lib|release|no-fail-fast|color[ =]\w+))*`
)

var (
	allFeatures = lazy.Compile(callsCargo + `(test|nextest run)\b.* --all-features`)
	eachFeature = lazy.Compile(callsCargo + `(hack (test|nextest)|test-all-features)\b`)
	// someFeatures matches a run of all the tests on this system, and has its list of features.
	someFeatures = lazy.Compile(callsCargo + `(?:test|nextest run)` + neutralOptions +
		` (?:--features[ =]|-F )("[\w, -]+"|'[\w, -]+'|[\w,-]+)` + neutralOptions + `(?: --(?: --nocapture)?)?$`)
	otherSystem = lazy.Compile(`--target[ =]|\bcross |\+nightly`)
	featureName = lazy.Compile(`\w[\w-]*`)

	unstableName = lazy.Compile(`nightly|unstable|rustc-dep-of-std`)
	// unstableUse matches an attribute that turns on a feature of the compiler, and has its condition.
	unstableUse = lazy.Compile(`(?m)^#!\[cfg_attr\(([^\]]*feature *=[^\]]*)feature\(`)
)

// featureOptions turns on the features that the repository's CI tests together, apart from those that may need a nightly compiler.
func featureOptions(tree *git.Tree, root manifest) string {
	ci := workflow.Read(tree)
	ci.Commands = append(ci.Commands, ci.Variants...)
	var wanted []string
	switch {
	case ci.Find(root.dir, allFeatures) != "":
		if !hasUnstableFeature(tree) {
			return " --all-features"
		}
		wanted = slices.Sorted(maps.Keys(root.Features))
	case ci.Find(root.dir, eachFeature) != "":
		wanted = root.documentedFeatures()
	default:
		wanted = namedForTests(ci, root.documentedFeatures())
	}
	wanted = stable(tree, root, wanted)
	for _, c := range ci.Commands {
		m := someFeatures.FindStringSubmatch(c.Text)
		if m == nil || c.Dir != root.dir {
			continue
		}
		if listed := stable(tree, root, featureName.FindAllString(m[1], -1)); len(listed) > len(wanted) {
			wanted = listed
		}
	}
	if len(wanted) == 0 {
		return ""
	}
	return " --features " + strings.Join(wanted, ",")
}

// documentedFeatures are those with which the crate's documentation is built, so they are known to go together.
func (m manifest) documentedFeatures() []string {
	if m.Package.Metadata.Docs.Rs.All {
		return slices.Sorted(maps.Keys(m.Features))
	}
	return m.Package.Metadata.Docs.Rs.Features
}

// namedForTests keeps the features that CI's jobs for tests name where they speak of features, be it in a loop or a variable.
func namedForTests(ci workflow.Hints, features []string) []string {
	var named []string
	for _, c := range ci.Commands {
		if strings.Contains(strings.ToLower(c.Text), "features") && !otherSystem.MatchString(c.Text) {
			named = append(named, featureName.FindAllString(c.Text, -1)...)
		}
	}
	return slices.DeleteFunc(slices.Clone(features), func(feature string) bool { return !slices.Contains(named, feature) })
}

// hasUnstableFeature reports whether some feature may need a nightly compiler, which CI may give to only one of its jobs.
func hasUnstableFeature(tree *git.Tree) bool {
	return slices.ContainsFunc(tree.Named("Cargo.toml", "lib.rs"), func(file string) bool {
		text, _ := tree.ReadFile(file) // a link has none
		return unstableName.Match(text) || unstableUse.Match(text)
	})
}

// stable keeps the features that neither need a nightly compiler nor turn on one that does.
func stable(tree *git.Tree, m manifest, features []string) []string {
	library, _ := tree.ReadFile(path.Join(m.dir, "src/lib.rs")) // a program has none
	conditions := ""
	for _, use := range unstableUse.FindAllStringSubmatch(string(library), -1) {
		conditions += use[1]
	}
	return slices.DeleteFunc(slices.Clone(features), func(feature string) bool {
		on := []string{feature}
		for i := 0; i < len(on); i++ {
			if unstableName.MatchString(on[i]) || strings.Contains(conditions, `"`+on[i]+`"`) {
				return true
			}
			for _, implied := range m.Features[on[i]] {
				if !slices.Contains(on, implied) {
					on = append(on, implied)
				}
			}
		}
		return feature == "default" || featureName.FindString(feature) != feature
	})
}
