package testside

// This file finds the files whose tests are reported under the name of another file.

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

var (
	// loadsScript matches a line of JavaScript that loads one of the project's files, and takes no name from it.
	loadsScript = lazy.Compile(`(?m)^\s*(?:await\s+)?(?:import|require)[\s(]*['"](\.[^'"]*)['"]`)
	// importsTests matches a line of Python that takes tests, or all names, from a module.
	importsTests = lazy.Compile(`(?m)^\s*from +(\.?)([\w.]+) +import[\s(]+(?:\*|Test|test_)`)
)

// withoutLoaded drops the files that a file which ran loads for their tests.
func withoutLoaded(files fs.FS, unrun, ran []string) []string {
	if !slices.ContainsFunc(unrun, isScript) {
		return unrun
	}
	queue, loaded := slices.Clone(ran), map[string]bool{}
	for i := 0; i < len(queue); i++ {
		for _, name := range loadedBy(files, queue[i]) {
			if !loaded[name] {
				queue, loaded[name] = append(queue, name), true
			}
		}
	}
	return slices.DeleteFunc(unrun, func(name string) bool { return loaded[name] })
}

func isScript(file string) bool {
	return lang.Of(file) == lang.JavaScript || lang.Of(file) == lang.Python
}

// loadedBy lists the paths that a file may mean where it loads tests.
func loadedBy(files fs.FS, file string) (names []string) {
	if !isScript(file) {
		return nil
	}
	src, _ := fs.ReadFile(files, file) // a file that is not there loads nothing
	if lang.Of(file) == lang.Python {
		for _, m := range importsTests.FindAllStringSubmatch(string(src), -1) {
			module := strings.ReplaceAll(m[2], ".", "/") + ".py"
			names = append(names, path.Join(path.Dir(file), module))
			if m[1] == "" {
				names = append(names, module)
			}
		}
		return names
	}
	for _, m := range loadsScript.FindAllStringSubmatch(string(src), -1) {
		target, extension := path.Join(path.Dir(file), m[1]), path.Ext(file)
		names = append(names, target, strings.TrimSuffix(target, ".js")+extension, target+"/index"+extension)
	}
	return names
}

// supertypes matches what a Java class extends or implements.
var supertypes = lazy.Compile(`\b(?:extends|implements)\s+([\w.,<>\s]+)\{`)

// withoutInherited drops the Java classes that a class which ran descends from. Their tests are reported under its name.
func withoutInherited(files fs.FS, unrun, ran []string, classes map[string][]string) []string {
	isJava := func(name string) bool { return path.Ext(name) == ".java" }
	for i := 0; i < len(ran) && slices.ContainsFunc(unrun, isJava); i++ {
		if !isJava(ran[i]) {
			continue
		}
		src, _ := fs.ReadFile(files, ran[i]) // a file that cannot be read inherits nothing
		for _, m := range supertypes.FindAllSubmatch(src, -1) {
			for _, class := range moduleWord.FindAllString(string(m[1]), -1) {
				ran = append(ran, classes[class]...)
				unrun = slices.DeleteFunc(unrun, func(name string) bool { return isJava(name) && bareName(name) == class })
				delete(classes, class) // so that each is read once
			}
		}
	}
	return unrun
}
