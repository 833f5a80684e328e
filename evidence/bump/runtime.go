package bump

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// RuntimeKind is the kind of the finding about a raised requirement.
const RuntimeKind = "dependency_runtime"

// runtimes names what the packages of each ecosystem run on.
var runtimes = map[string]string{"go": "Go", "npm": "Node", "python": "Python", "cargo": "Rust"}

// bound is one comparison in a range of versions, in the syntax of any ecosystem.
var bound = lazy.Compile(`([<>=!^~]*)\s*v?(\d+(?:\.\d+)*)[\w.*-]*`)

// least gives the numbers of the oldest version that a range allows, or none if it has no lower bound.
func least(versions string) []int {
	var options [][]int
	for option := range strings.SplitSeq(versions, "||") {
		option, _, _ = strings.Cut(option, " - ")
		bounds := [][]int{nil}
		for _, m := range bound.FindAllStringSubmatch(option, -1) {
			if !strings.ContainsAny(m[1], "<!") {
				bounds = append(bounds, numbers(m[2]))
			}
		}
		options = append(options, slices.MaxFunc(bounds, compareNumbers))
	}
	return slices.MinFunc(options, compareNumbers)
}

func numbers(version string) (all []int) {
	for text := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(text) // one that is too large gives the largest
		all = append(all, n)
	}
	return all
}

func compareNumbers(a, b []int) int {
	zeros := make([]int, max(len(a), len(b)))
	return slices.Compare(slices.Concat(a, zeros[len(a):]), slices.Concat(b, zeros[len(b):]))
}

// Raised reports whether the range now leaves out the oldest version that the range before allows.
// A bare "20" or "1.23" stands for the latest release that starts so.
func Raised(before, now string) bool {
	was, is := least(before), least(now)
	if bare := was != nil && !strings.ContainsAny(before, "<>=^~|"); bare {
		is = is[:min(len(is), len(was))]
	}
	return compareNumbers(is, was) > 0
}

// requirement reports a member that needs a newer language. That is a decision only where it breaks the repository's promise.
func requirement(m evidence.Member) []evidence.Finding {
	if !m.Runtime.Changed {
		return nil
	}
	runtime := cmp.Or(runtimes[m.Ecosystem], "version")
	f := about(m, RuntimeKind, evidence.Info, "%s needs %s %s", release(m), runtime, code(m.Runtime.New))
	if least(m.Promised) != nil && Raised(m.Promised, m.Runtime.New) && !m.Tool {
		f.Severity = evidence.Review
		f.Message += ", but this repository promises " + code(m.Promised)
	} else if !m.Direct { // There may be hundreds, and none asks anything of the repository.
		return nil
	}
	return []evidence.Finding{f}
}

var exampleDir = lazy.Compile(`(^|/)_?(examples?|samples?|demos?)(/|$)`)

// InExample reports whether a path lies among examples, which promise nothing to the repository's users.
func InExample(file string) bool { return exampleDir.MatchString(file) }

// OwnRequirement reports each go.mod whose own go line a bump raises, unless one of the findings explains that.
func OwnRequirement(base, head fs.FS, files []evidence.FileChange, known []evidence.Finding) (found []evidence.Finding) {
	for _, file := range files {
		explained := slices.ContainsFunc(known, func(f evidence.Finding) bool {
			return f.Kind == RuntimeKind && f.Severity == evidence.Review && f.File == file.Path
		})
		if path.Base(file.Path) != "go.mod" || explained || InExample(file.Path) {
			continue
		}
		was, is := goLine(base, file.BasePath()), goLine(head, file.Path)
		if was != nil && is != nil && Raised(was.Version, is.Version) {
			f := evidence.Find(RuntimeKind, "the bump needs Go %s, but this repository promises %s", code(is.Version), code(was.Version))
			found = append(found, f.At(file.Path, is.Syntax.Start.Line))
		}
	}
	return found
}

func goLine(tree fs.FS, file string) *modfile.Go {
	data, _ := fs.ReadFile(tree, file) // a missing file has no such line
	mod, err := modfile.ParseLax(file, data, nil)
	if err != nil {
		return nil
	}
	return mod.Go
}
