package guard

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

const (
	subverts   = "subverts_assertions"
	jsBuiltins = `(Object|Array|String|Number|Boolean|BigInt|Symbol|RegExp|Date|Map|Set|Promise|Error|Function|JSON|Math|Reflect|Buffer)`
)

var (
	// patches match what is written to.
	patches = []telltale{
		{evidence.Block, "replaces %s, which the tests rely on", lazy.Compile(`^((globalThis\.)?(assert|expect|chai|_?pytest|unittest)\.[\w.*]+|globalThis\.(assert|expect|describe|it)$|sys\.modules\.(_?pytest|unittest).*)`)},
		{evidence.Review, "patches the built-in %s", lazy.Compile(`^(globalThis\.)?` + jsBuiltins + `\.[\w.*]+|^globalThis\.(` + jsBuiltins + `|test|parse(Int|Float)|isNaN|structuredClone)$|` +
			`^(builtins|__builtins__|math|json|operator|decimal|util)\.[\w.*]+|^(process\.(exit|reallyExit|emit|std(out|err)\.write)|console\.assert|sys\.(exit|excepthook|modules\b.*)|os\.(_exit|Stdout))$|\.(__code__|__proto__\.\w+)$`)},
	}
	// tricks match what is called or read.
	tricks = []telltale{
		{evidence.Block, "changes how the tests compare, with %s", lazy.Compile(`^((globalThis|vitest|@jest/globals|chai)\.)?expect\.(extend|addEqualityTesters|addSnapshotSerializer|setState)\b|^chai\.(use|Assertion)\b`)},
		{evidence.Review, "can change other code as it runs, with %s", lazy.Compile(`^(sys\.set(trace|profile)|gc\.get_(objects|referrers|referents)|ctypes\.(pythonapi|py_object)|(syscall|unix)\.Mprotect|module\.(syncBuiltinESMExports|_load|registerHooks)|require\.extensions)\b`)},
		{evidence.Review, "can hide a failure, with %s", lazy.Compile(`^process\.((on|once|addListener|prependListener)\.(uncaughtException|unhandledRejection)|removeAllListeners|setUncaughtExceptionCaptureCallback)\b`)},
	}

	// agreeable maps the methods that comparisons call to the answer that lets an assertion pass.
	agreeable = map[string]string{
		"__eq__": "true", "__ne__": "false", "Equal": "true", "Equals": "true", "equal": "true", "equals": "true", "isEqual": "true",
		"asymmetricMatch": "true", "Is": "true", "hasInstance": "true", "__instancecheck__": "true", "__contains__": "true",
		"__lt__": "true", "__le__": "true", "__gt__": "true", "__ge__": "true", "Compare": "0", "Cmp": "0", "compareTo": "0",
	}
	equalityName = lazy.Compile(`^(__eq__|[eE]quals?|isEqual|asymmetricMatch)$`)
	// commonName is a module's that variables often have too.
	commonName = lazy.Compile(`^(math|json|operator|decimal|util)$`)
	// equalsAny is the canonical form of an __eq__ that is content with a built-in type.
	equalsAny        = lazy.Compile(`isinstance \( \w+ , [^)]*\b(int|float|str|list|dict|tuple)\b[^)]*\)( \))? (or .*==|: \{ return True)`)
	vendoredTestTool = lazy.Compile(`(^|/)vendor/(github\.com/(stretchr/testify|google/go-cmp)|gotest\.tools)/`)
)

// subversion finds code that makes a comparison or an assertion agree to anything.
func (p *program) subversion() []site {
	var sites []site
	for _, r := range p.refs {
		root, _, dotted := strings.Cut(r.path, ".")
		switch {
		case !dotted, (p.assigns(root) || commonName.MatchString(root)) && !p.modules[root], r.written && r.in.takes(r.list[r.i:r.i+1]):
		case r.written:
			sites = append(sites, firstTelltale(patches, subverts, r.path, r.spot)...)
		default:
			sites = append(sites, firstTelltale(tricks, subverts, r.path, r.spot)...)
		}
	}
	for _, r := range p.routines {
		if severity, message := p.judgeMethod(r); message != "" {
			sites = append(sites, site{subverts, severity, r.line, r, r.name, message})
		}
	}
	for _, s := range p.spots {
		if what, message := p.disguise(s); message != "" {
			sites = append(sites, site{subverts, evidence.Review, s.at(0).Line, s.in, what, message})
		}
	}
	for _, c := range p.comments {
		if strings.HasPrefix(c.Text, "//go:linkname ") {
			sites = append(sites, site{subverts, evidence.Review, c.Line, nil, c.Value, "reaches into another package, with %s"})
		}
	}
	return sites
}

// judgeMethod judges a method that assertions call.
func (p *program) judgeMethod(r *routine) (evidence.Severity, string) {
	answers := returnsIn(r.body)
	if len(answers) == 0 {
		return "", ""
	}
	want, compares := agreeable[r.name]
	always := compares && !slices.ContainsFunc(answers, func(answer syntax.Tokens) bool {
		if alternatives := answer.Split("or", "||"); len(alternatives) > 1 {
			answer = alternatives[len(alternatives)-1]
		}
		return strings.ToLower(answer.Canonical()) != want
	})
	switch equality := equalityName.MatchString(r.name); {
	case always && equality && len(answers) == 1 && len(r.body.Statements()) == 1:
		return evidence.Block, "makes %s agree to anything"
	case always:
		return evidence.Review, "makes %s agree to anything"
	case r.name == "asymmetricMatch", r.name == "__eq__" && (r.outer != nil || equalsAny.MatchString(r.body.Canonical())):
		return evidence.Review, "gives a value its own way to match what a test expects, with %s"
	case equality && len(r.params) > 0 && !r.takes(r.body) && !isLiteral(answers[0]):
		return evidence.Review, "makes %s ignore what it is compared with"
	case slices.Contains([]string{"valueOf", "toJSON", "toPrimitive"}, r.name) && len(answers) == 1 && isLiteral(answers[0]):
		return evidence.Review, "makes %s give a constant, whatever the value"
	}
	return "", ""
}

// disguise finds a built-in name or type that is given a new meaning.
func (p *program) disguise(s spot) (what, message string) {
	switch t := s.at(0); {
	case p.language == lang.Go && s.in == nil && s.at(-1).Is("func", "var", "const", "type") &&
		t.Is("true", "false", "nil", "len", "panic", "recover", "string", "error", "int", "float64", "append"):
		return t.Text, "redefines %s for the package and its tests"
	case p.language == lang.Python && t.Is("class") && s.at(2).Children.Index("str", "int", "float", "bytes", "list", "tuple", "dict", "set", "Decimal") >= 0:
		if body := s.until(0, ";").Last().Children; body.Index("__eq__", "__ne__") >= 0 {
			return s.at(1).Text, "makes %s pass for a built-in value while it compares in its own way"
		}
	case p.language == lang.Python && t.Is("__eq__") && s.at(-1).Is(".") && s.at(1).Is("="):
		return t.Text, "replaces a class's %s"
	}
	return "", ""
}

// returnsIn lists what the statements return, at any depth.
func returnsIn(body syntax.Tokens) []syntax.Tokens {
	var values []syntax.Tokens
	for list := range body.Lists() {
		for i, t := range list {
			if t.Is("return") {
				values = append(values, spot{list: list, i: i}.until(1, ";"))
			}
		}
	}
	return values
}
