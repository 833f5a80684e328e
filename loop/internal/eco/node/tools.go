package node

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/bump/jsreach"
	"autonom/evidence/lazy"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

var (
	configFile = lazy.Compile(`(^|/)(\.[^/]+rc(\.\w+)?|[^/]*config[^/]*|Makefile|Dockerfile|[^/]+\.(ya?ml|toml|sh|html))$`)
	// programConfig matches the name of a program's own settings, and has the program first.
	programConfig = lazy.Compile(`^\.?([a-zA-Z][\w-]*?)(?:(?:\.(?:config|conf|setup|workspace)|rc|onfig)(?:\.[\w-]+)*|file\.[cm]?[jt]s)$`)
	lockfile      = lazy.Compile(`(lock|shrinkwrap|pnpm-workspace)\.(json|yaml)$`)
	typeTest      = lazy.Compile(`\.(test-d|tst|d)\.[cm]?ts$`)
	embedsImports = lazy.Compile(`\.(vue|svelte|astro|mdx|coffee|s?css|less)$`)
	// plugin matches the packages that programs load by a short name, or by themselves.
	plugin = lazy.Compile(`(^|[/-])(plugin|preset|config|loader|reporter|environment|coverage)(-|$)`)
	// packageWord matches what may be a package's name, and quotedWord one in a string.
	packageWord = lazy.Compile(`(@[\w.-]+/)?[\w][\w.-]*`)
	quotedWord  = lazy.Compile(`(\b(?:from|import|require)\s*\(?\s*)?["'` + "`" + `]~?((?:@[\w.-]+/)?[\w][\w.-]*)["'/` + "`" + `]`)
	publishes   = lazy.Compile(`publish|release|deploy|version`)
	// isNoCheck matches a script that does not end by itself, or that needs the outside world.
	isNoCheck = lazy.Compile(`\b(watch|serve|dev|start|open|publish|deploy|e2e|browser|integration)\b`)

	// usualScripts try a tool without side effects outside the checkout, the most telling first.
	usualScripts = strings.Fields("lint typecheck build test check types docs format prepare")
	launchers    = strings.Fields("npm yarn pnpm bun run-s run-p npm-run-all concurrently turbo nx lerna")
	testRunners  = strings.Fields("test jest vitest mocha _mocha ava uvu tap tape borp")
	typeCheckers = strings.Fields("typescript tsd tstyche vue-tsc svelte-check ts-jest ts-node")
)

// A set holds the names of packages or programs.
type set = map[string]bool

// roles tells what a repository has each of its packages for.
type roles struct {
	*bump
	// code is the files that are neither tests nor a program's settings. unreadable is set if one may hide anything.
	code       []string
	unreadable bool

	shipped   set // what that code may load, however indirectly
	installed set // what those who install the repository get
	forUsers  set // that, and what may be bundled for them
	imported  set // by that code
	named     set // anywhere, other than in an import by that code
	byTests   set
	configs   map[string]set // what each program's settings name
	programs  map[string][]string
	loaded    map[[2]string]set // by a check's directory and command
}

func (b *bump) roles() *roles {
	r := &roles{bump: b, shipped: set{}, installed: set{}, forUsers: set{}, imported: set{}, named: set{}, byTests: set{}, configs: map[string]set{},
		programs: map[string][]string{}, loaded: map[[2]string]set{}}
	for name, copies := range b.now.packages {
		for _, program := range copies[0].programs() {
			r.programs[program] = append(r.programs[program], name)
		}
	}
	for _, p := range b.projects() {
		for name := range p.table("dependencies") {
			r.ship(name)
		}
		for field, value := range p.fields {
			if !slices.Contains(dependencyFields, field) && !slices.Contains([]string{"name", "description", "keywords", "overrides", "resolutions"}, field) {
				r.noteConfig(strings.TrimSuffix(field, "Config"), value)
			}
		}
	}
	maps.Copy(r.installed, r.shipped)
	maps.Copy(r.forUsers, r.shipped)
	for _, file := range b.files {
		r.read(file)
	}
	return r
}

func (b *bump) projects() []*project {
	return append([]*project{b.plan.owner}, b.plan.owner.members...)
}

func (r *roles) ship(name string) {
	for _, side := range []*installation{r.old, r.now} {
		found := set{}
		side.closure(found, name, true)
		maps.Copy(r.shipped, found)
	}
}

func (r *roles) noteConfig(program string, text []byte) {
	if r.configs[program] == nil {
		r.configs[program] = set{}
	}
	for _, word := range packageWord.FindAll(text, -1) {
		r.named[string(word)], r.configs[program][string(word)] = true, true
	}
}

func (r *roles) read(file string) {
	isConfig := configFile.MatchString(file) && !lockfile.MatchString(file)
	isCode := javaScript.MatchString(file) && path.Ext(file) != ".json" || embedsImports.MatchString(file)
	program := r.configured(file)
	if !isConfig && !isCode && program == "" {
		return
	}
	text, err := fs.ReadFile(r.tree, file)
	if program != "" {
		r.noteConfig(program, text)
		return
	}
	if isConfig {
		r.noteConfig("", text)
	}
	isTest := jsreach.IsTest(file) || typeTest.MatchString(file)
	if isCode && !isTest {
		r.code = append(r.code, file)
		r.unreadable = r.unreadable || err != nil
	}
	for _, m := range quotedWord.FindAllSubmatch(text, -1) {
		name, isImport := string(m[2]), len(m[1]) > 0
		if isCode && !isTest && !buildScript.MatchString(file) {
			r.now.closure(r.forUsers, name, true)
		}
		switch {
		case !isCode || r.old.packages[name] == nil && r.now.packages[name] == nil:
		case isTest:
			r.named[name], r.byTests[name] = true, true
		case isImport && !r.imported[name]:
			r.imported[name] = true
			r.ship(name)
		case !isImport:
			r.named[name] = true
			if !r.shipped[name] {
				r.ship(name)
			}
		}
	}
}

// configured gives the installed program whose settings a file holds, or "".
func (r *roles) configured(file string) string {
	m := programConfig.FindStringSubmatch(path.Base(file))
	if m == nil || !slices.Contains(r.plan.dirs, path.Dir(file)) {
		return ""
	}
	program := strings.ToLower(m[1])
	if r.programs[program] != nil || r.now.packages["@"+program+"/core"] != nil || program == "postcss" {
		return program
	}
	// Settings under another name, such as build.config.ts, import their program.
	text, _ := fs.ReadFile(r.tree, file) // the caller notices that it is unreadable
	for _, word := range quotedWord.FindAllStringSubmatch(string(text), -1) {
		imported := word[2]
		if word[1] != "" && slices.Contains(r.programs[imported], imported) && !r.installed[imported] {
			return imported
		}
	}
	return ""
}

// tools lists the packages that may run without being imported, and those that they depend on.
func (r *roles) tools() set {
	tools := set{}
	for _, side := range []*installation{r.old, r.now} {
		found := set{}
		for _, name := range r.plan.needs {
			hasBin := slices.ContainsFunc(side.packages[name], func(p *installed) bool { return len(p.Bin) > 0 })
			mayRun := hasBin || r.named[name] || plugin.MatchString(name)
			if hasBin && r.named[name] || !r.imported[name] && mayRun {
				side.closure(found, name, false)
			}
		}
		for _, copies := range side.packages { // another package may load its peer by a computed name
			for peer := range copies[0].PeerDependencies {
				if slices.Contains(r.plan.needs, peer) {
					tools[peer] = true
				}
			}
		}
		maps.Copy(tools, found)
	}
	return tools
}

// words lists those of a check, and of the scripts that it has a package manager run.
func (r *roles) words(c config.Check) []string {
	words := check.Words(r.tree, c.Dir, c.Run)
	seen := set{}
	for queue := [][]string{words}; len(queue) > 0; queue = queue[1:] {
		start := slices.IndexFunc(queue[0], func(word string) bool { return slices.Contains(launchers, word) })
		for _, p := range r.projects() {
			for script, text := range p.scripts {
				if key := p.dir + " " + script; start >= 0 && !seen[key] && launches(queue[0][start+1:], script) {
					seen[key] = true
					more := check.Words(r.tree, p.dir, text)
					words, queue = append(words, more...), append(queue, more)
				}
			}
		}
	}
	// These run as checks of their own, which alone can vouch for them.
	apart := r.detected[[2]string{path.Clean(c.Dir), c.Run}].Linters
	return slices.DeleteFunc(words, func(word string) bool {
		return slices.ContainsFunc(apart, func(l scriptStep) bool { return l.Program == word })
	})
}

// launches reports whether a launcher's arguments name a script, by itself or by a pattern such as "test:*".
func launches(arguments []string, script string) bool {
	return slices.ContainsFunc(arguments, func(word string) bool {
		byPattern := strings.HasSuffix(word, ":") && strings.HasPrefix(script, word)
		return byPattern || slices.Contains([]string{word, "pre" + word, "post" + word}, script)
	})
}

// within reports whether a check can have anything to do with the project.
func (r *roles) within(c config.Check) bool {
	dir := path.Clean(c.Dir)
	return c.Run != "" && (check.Within(dir, r.plan.owner.dir) || strings.Contains(c.Run, r.plan.owner.dir))
}

// loadedBy gives the packages that a check runs: its programs, what their settings and its tests name, and their plugins.
func (r *roles) loadedBy(c config.Check) set {
	key := [2]string{c.Dir, c.Run}
	if r.loaded[key] != nil || !r.within(c) {
		return r.loaded[key]
	}
	loaded := set{}
	r.loaded[key] = loaded
	load := func(names ...string) {
		for _, name := range names {
			r.now.closure(loaded, name, true)
		}
	}
	for _, word := range r.words(c) {
		load(r.programs[path.Base(word)]...)
		if name := packageWord.FindString(word); slices.Contains(r.plan.needs, name) { // as in --import tsx
			load(name)
		}
		if slices.Contains(testRunners, word) {
			load(slices.Collect(maps.Keys(r.byTests))...)
		}
	}
	for count := 0; count < len(loaded); {
		count = len(loaded)
		for _, name := range r.plan.needs {
			if !loaded[name] && r.extends(name, loaded) {
				load(name)
			}
		}
	}
	return loaded
}

// extends reports whether a package is a plugin of one that is loaded, or is named in the settings of one.
func (r *roles) extends(name string, loaded set) bool {
	for program, names := range r.configs {
		owners := append([]string{program, "@" + program + "/core"}, r.programs[program]...)
		if names[name] && slices.ContainsFunc(owners, func(owner string) bool { return loaded[owner] }) {
			return true
		}
	}
	if copies := r.now.packages[name]; len(copies) > 0 && plugin.MatchString(name) {
		for peer := range copies[0].PeerDependencies {
			if loaded[peer] && strings.Contains(name, path.Base(strings.TrimSuffix(peer, "/core"))) {
				return true
			}
		}
	}
	return false
}

// checksTypes reports whether a check has the compiler read the packages of types.
func (r *roles) checksTypes(c config.Check) bool {
	byPlugin := slices.ContainsFunc(typeCheckers[1:], func(name string) bool { return r.loadedBy(c)[name] && slices.Contains(r.plan.needs, name) })
	return byPlugin || r.within(c) && slices.Contains(r.words(c), "tsc")
}

var buildScript = lazy.Compile(`(^|/)(scripts?/[^/]+|(es)?build)\.[cm]?[jt]s$`)

// onlyBuildScripts reports whether all the changed code of a package is reached from scripts that build the repository.
func onlyBuildScripts(m evidence.Member) bool {
	elsewhere := slices.ContainsFunc(m.Uses, func(u evidence.Use) bool {
		return u.MoreSites || slices.ContainsFunc(u.Sites, func(s evidence.Site) bool { return !buildScript.MatchString(s.File) })
	})
	return len(m.Uses) > 0 && m.MoreUses == 0 && m.Why == "" && !elsewhere
}

// runsAll reports whether a check runs, for each use, a script that has it.
func (r *roles) runsAll(c config.Check, uses []evidence.Use) bool {
	words := r.words(c)
	runs := func(s evidence.Site) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix("/"+s.File, "/"+word) })
	}
	return r.within(c) && !slices.ContainsFunc(uses, func(u evidence.Use) bool { return !slices.ContainsFunc(u.Sites, runs) })
}

// inCI lists the scripts that the repository's CI runs in the project, as checks. The usual ones come last, since CI may be a workflow of another repository.
func (r *roles) inCI() (checks []config.Check) {
	ci := workflow.Read(r.tree)
	for _, c := range slices.Concat(ci.Commands, ci.Others) {
		script := calledScript(strings.Fields(c.Text))
		known := slices.ContainsFunc(r.projects(), func(p *project) bool { return p.dir == c.Dir && p.scripts[script] != "" })
		if known && !publishes.MatchString(script) {
			checks = append(checks, config.Check{Name: script + " as in CI", Run: c.Text, Dir: strings.TrimPrefix(c.Dir, ".")})
		}
	}
	owner := r.plan.owner
	for _, purpose := range usualScripts {
		for _, script := range slices.Sorted(maps.Keys(owner.scripts)) {
			first, _, _ := strings.Cut(script, ":")
			if first == purpose && !isNoCheck.MatchString(script+" "+owner.scripts[script]) {
				checks = append(checks, check.Guess(script+" script", r.plan.manager.program+" run "+script, owner.dir))
			}
		}
	}
	return checks
}

var notCode = lazy.Compile(`(?i)\.d\.[cm]?ts(\.map)?$|\.(md|txt)$|(^|/)(package\.json|tsconfig\.json|licen[cs]e[^/.]*)$`)

// onlyTypes reports whether a package holds declarations, and nothing that could run.
func onlyTypes(files fs.FS) bool {
	typed := false
	err := fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file == "node_modules":
			return fs.SkipDir
		case !entry.IsDir() && !notCode.MatchString(file):
			return fs.ErrInvalid
		}
		typed = typed || strings.HasSuffix(file, "ts")
		return nil
	})
	return typed && err == nil
}
