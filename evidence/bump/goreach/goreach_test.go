package goreach_test

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/bump/goreach"
)

// outcome lists the changed uses of dep, each with its nearest place, or says why there may be more.
func outcome(r goreach.Report) string {
	result := cmp.Or(r.Modules["dep"], &goreach.Result{Why: "it did not move"})
	if why := cmp.Or(r.Why, result.Why); why != "" {
		return "not analysed: " + why
	}
	var uses []string
	for _, u := range result.Uses {
		place := "nowhere"
		if len(u.Places) > 0 {
			place = u.Places[0].Symbol
		}
		uses = append(uses, fmt.Sprintf("%s %s at %s", u.Symbol, u.Change, place))
	}
	return strings.ReplaceAll(strings.Join(uses, "; "), "dep.", "")
}

// pair is a dependency, and a function of the repository that uses it.
func pair(dep, use string) files {
	imports := func(text string) (all string) {
		for _, p := range []string{"fmt", "encoding/json", "errors", "io", "math/big", "net/http", "database/sql", "reflect", "text/template", "dep", "mid"} {
			if strings.Contains(text, p[strings.LastIndex(p, "/")+1:]+".") {
				all += `import "` + p + `"; `
			}
		}
		return all
	}
	return files{"dep/a.go": imports(dep) + dep, "app/a.go": imports(use) + "func f() { " + use + " }"}
}

func (f files) with(name, text string) files {
	f[name] = text
	return f
}

const changes = `{ println(«1¦2») }`

func TestReachedChangesAreFound(t *testing.T) {
	for name, c := range map[string]struct {
		files
		want string
	}{
		"removed function":      {pair(`func «F¦G»() {}`, `dep.F()`), "F removed at F"},
		"removed constant":      {pair(`const «A¦B» = 1`, `_ = dep.A`), "A removed at A"},
		"removed field":         {pair(`type T struct{ «A¦B» int }`, `_ = dep.T{A: 1}`), "T.A removed at T.A"},
		"removed method":        {pair(`type T int; func (T) «M¦N»() {}`, `dep.T(0).M()`), "T.M removed at T.M"},
		"lost embedding":        {pair(`type B int; func (B) M() {}; type T struct{ «B¦» }`, `dep.T{}.M()`), "B.M removed at nowhere"},
		"after a removal":       {pair(`type T int; func «F¦G»() T { return 0 }; func (T) M() {}`, `dep.F().M()`), "F removed at F"},
		"signature":             {pair(`func F(«int¦int64») {}`, `dep.F(1)`), "F signature at F"},
		"field type":            {pair(`type T struct{ A «int¦uint» }`, `_ = dep.T{}.A`), "T.A signature at T.A"},
		"constant":              {pair(`const (A = iota; «¦X;» B); func F() int { return B }`, `dep.F()`), "F default at B"},
		"variable":              {pair(`var Limit = «1¦2»`, `_ = dep.Limit`), "Limit default at Limit"},
		"swapped names":         {pair(`func F(«a, b¦b, a» int) int { return a - b }`, `dep.F(1, 2)`), "F code at F"},
		"other field":           {pair(`type t struct{ a, b int }; func F(v t) int { return v.«a¦b» }`, `_ = dep.F`), "F code at F"},
		"renamed and changed":   {pair(`func «g¦h»() `+changes+`; func F() { «g¦h»() }`, `dep.F()`), "F code at g"},
		"renamed unevenly":      {pair(`var «a, b¦c, d» int; func F() int { «a¦c»++; return «a - b¦d - c» }`, `dep.F()`), "F code at F"},
		"renamed String":        {pair(`type t int; func (t) «String¦text»() string { return "" }; func F() { fmt.Sprint(t(0), t(0).«String¦text»()) }`, `dep.F()`), "F code at F"},
		"slice bound":           {pair(`func F(s string) string { return s[«1:¦:1»] }`, `dep.F("")`), "F code at F"},
		"precedence":            {pair(`func F(a int) int { return «(a + a) * a¦a + a*a» }`, `dep.F(1)`), "F code at F"},
		"half of De Morgan":     {pair(`func F(a, b bool) bool { return «!(a && b)¦!a && !b» }`, `dep.F(true, true)`), "F code at F"},
		"order of floats":       {pair(`func F(a, b float64) bool { return «!(a < b)¦a >= b» }`, `dep.F(1, 2)`), "F code at F"},
		"mirrored wrongly":      {pair(`func F(a int) bool { return «1 < a¦a < 1» }`, `dep.F(1)`), "F code at F"},
		"a verb in an error":    {pair(`func F() error { return «fmt.Errorf¦errors.New»("9%%") }; var _, _ = fmt.Sprint, errors.Is`, `dep.F()`), "F code at F"},
		"a growing list":        {pair(`func F(s []int) { for «i := 0; i < len(s); i++¦i := range len(s)» { s = append(s, i) } }`, `dep.F(nil)`), "F code at F"},
		"a shrinking map":       {pair(`func F(m map[int]int) { for «i := 0; i < len(m); i++¦i := range len(m)» { delete(m, i) } }`, `dep.F(nil)`), "F code at F"},
		"a counter that skips":  {pair(`func F() { for «i := 0; i < 9; i++¦i := range 9» { i++ } }`, `dep.F()`), "F code at F"},
		"a needed else":         {pair(`func F(a int) { if a > 0 { a++ }« else { a-- }¦; a--» }`, `dep.F(1)`), "F code at F"},
		"function value":        {pair(`var table = []func(){g}; func g() `+changes+`; func F() { table[0]() }`, `dep.F()`), "F code at g"},
		"other package":         {pair(`import "dep/in"; func F() { in.G() }`, `dep.F()`).with("dep/in/a.go", `func G() `+changes), "F code at in.G"},
		"other module":          {pair(`func F() `+changes, `mid.G()`).with("mid/a.go", `import "dep"; func G() { dep.F() }`), "mid.G code at F"},
		"init":                  {pair(`var n int; func init() { set(«1¦2») }; func set(v int) { n = v }; func F() int { return n }`, `dep.F()`), "F code at init"},
		"init with locals":      {pair(`var n int; func init() { v := «1¦2»; n = v }; func F() int { return n }`, `dep.F()`), "F default at init"},
		"a remainder":           {pair(`var a, b, r *big.Int; func init() { a.QuoRem(«a¦b», a, r) }; func F() any { return r }`, `dep.F()`), "F default at init"},
		"a handle that is used": {pair(handles+`var b = d.New(«1¦2»); func init() { b.Add() }; func F() int { return d.m[1] }`, `dep.F()`), "F default at b"},
		"new init":              {pair(`var n int; «¦func init() { n = 1 };» func F() int { return n }`, `dep.F()`), "F default at init"},
		"initialiser":           {pair(`var m = map[int]int{}; var _ = add(«1¦2»); func add(k int) int { m[k]++; return 0 }; func F() int { return m[1] }`, `dep.F()`), "F code at init"},
		"driver": {pair(`type d int; func (d) Open() {}; func (d) Ping() `+changes+`; func init() { sql.Register(d(0)) }`, ``).
			with("app/b.go", `import _ "dep"`), "init code at d.Ping"},
		"effect of an import": {pair(`type d int; func (d) Open() {}; func init() { «¦sql.Register(d(0))» }; func F() { _ = sql.Register }`, `dep.F()`), "init code at init"},
		"own interface":       {pair(`type I interface{ M() }; type t int; func (t) M() `+changes+`; func New() I { return t(0) }`, `dep.New().M()`), "I.M code at t.M; New code at t.M"},
		"returned value":      {pair(`type t int; func (t) Read() `+changes+`; func New() io.Reader { return t(0) }`, `dep.New()`), "New code at t.Read"},
		"handler":             {pair(`type R int; func (*R) ServeHTTP() `+changes, `var _ http.Handler = new(dep.R)`), "R.ServeHTTP code at R.ServeHTTP"},
		"embedded":            {pair(`type R int; func (R) ServeHTTP() `+changes, `type s struct{ dep.R }; _ = []http.Handler{s{}}`), "R.ServeHTTP code at R.ServeHTTP"},
		"assertion":           {pair(`type T int; func (T) m() `+changes+`; func F(v any) { v.(interface{ m() }).m() }`, `dep.F(dep.T(0))`), "T.m code at T.m"},
		"printed":             {pair(`type T int; func (T) String() string { return "«a¦b»" }`, `fmt.Sprint([]dep.T{})`), "T.String code at T.String"},
		"printed later":       {pair(`type T int; func (T) String() string { return "«a¦b»" }`, `var v any = dep.T(0); fmt.Sprint(v)`), "T.String code at T.String"},
		"new marshaler":       {pair(`type T int; «¦func (T) MarshalJSON() {}»`, `json.Marshal(struct{ V dep.T }{})`), "T.MarshalJSON code at T.MarshalJSON"},
		"new Is":              {pair(`type e int; func (e) Error() string { return "" }; «¦func (e) Is(error) bool { return true };» func F() error { return e(0) }`, `errors.Is(dep.F(), nil)`), "F code at e.Is"},
		"template":            {pair(`type T int; func (T) M() `+changes, `template.Execute(dep.T(0))`), "T.M code at T.M"},
		"tag":                 {pair("type t struct{ A int `json:\"«a¦b»\"` }; func F() { json.Marshal(t{}) }", `dep.F()`), "F code at t"},
		"tag by reflect":      {pair("type t struct{ A int `x:\"«a¦b»\"` }; func F() { reflect.ValueOf(t{}).NumField() }", `dep.F()`), "F code at t"},
		"generic":             {pair(`type t int; func (t) M() `+changes+`; func g[T interface{ M() }](v T) { v.M() }; func F() { g(t(0)) }`, `dep.F()`), "F code at t.M"},
		"generic type":        {pair(`type L[T any] struct{}; func (L[T]) M() `+changes, `dep.L[int]{}.M()`), "L.M code at L.M"},
		"implemented": {pair(`type I interface{ M()«¦; N()» }; func F(I) {}`, `dep.F(t(0))`).
			with("app/b.go", `type t int; func (t) M() {}`), "I signature at I"},
		"unkeyed literal": {pair(`type T struct{ A int«¦; B int» }`, `_ = dep.T{1}`), "T signature at T"},
		"embedded file":   {pair("\n//go:embed a.txt\nvar s string; func F() string { return s }", `dep.F()`).with("dep/a.txt", "«a¦b»"), "F default at s"},
		"assembly":        {pair(`func F()`, `dep.F()`).with("dep/a.s", "MOVQ $«1¦2», AX"), "F code at assembly or C"},
		"cgo":             {pair("\n// int f() { return «1¦2»; }\nimport \"C\"\nfunc F() { C.f() }", `dep.F()`), "F code at assembly or C"},
		"changed behind an alias": {pair("«type T int; func (T) M() { println(1) }¦import \"dep/in\"\ntype T = in.T»", `dep.T(0).M()`).
			with("dep/in/a.go", `«¦type T int; func (T) M() { println(2) }»`), "T.M code at in.T.M"},
		"table by another name": {pair(`var m = map[int]int{}; func init() { t := m; t[0] = «1¦2» }; func F() int { return m[0] }`, `dep.F()`), "F default at init"},
		"other platform": {pair(`func F() `+changes, ``).
			with("app/a_windows.go", `import "dep"; func f() { dep.F() }`), "F code at F"},
		"external test": {pair(`func F() `+changes, ``).with("app/a_test.go", `package app_test; import "dep"; func g() { dep.F() }`), "F code at F"},
	} {
		if got := outcome(goreach.Compare(t.Context(), c.bump())); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestHarmlessChangesRaiseNoAlarm(t *testing.T) {
	for name, f := range map[string]files{
		"comments and layout": pair("«¦// F adds.»\nfunc F(«a int, b¦a, b» int) int {«¦\n» return «(a + 0x10)¦a + 16» }", `dep.F(1, 2)`),
		"local names":         pair(`func F(«a¦b» any) { «x¦y»: for «i¦j» := range 3 { switch «v¦w» := «a¦b».(type) { case int: _ = «v + i¦w + j»; break «x¦y» } } }`, `dep.F(1)`),
		"import alias":        pair(`import «x¦y» "fmt"; func F() { «x¦y».Sprint() }`, `dep.F()`),
		"ignored result":      pair(`func g() (int, error); func F() { «¦_, _ = »g() }`, `dep.F()`),
		"short forms":         pair(`func F(a int) int { «var b =¦b :=» a; b«+= 1¦++»; if «1 < b¦b > 1» { b«-= 1¦--» }; return b }`, `dep.F(1)`),
		"De Morgan":           pair(`func F(c rune, ok bool) bool { return «!('a' <= c && c <= 'z' || c == '_' || !ok)¦(c < 'a' || c > 'z') && c != '_' && ok» }`, `dep.F(1, true)`),
		"constant error":      pair(`func F() error { return «fmt.Errorf¦errors.New»("no") }; var _, _ = fmt.Sprint, errors.Is`, `dep.F()`),
		"range over a count":  pair(`func F(s []int) { for «i := 0; i < len(s); i++¦i := range len(s)» { s[i] = 0 }; for «i := 0; i < 3; i++¦range 3» {} }`, `dep.F(nil)`),
		"needless else":       pair(`func F(a int) int { if a > 0 { return 1 }« else ¦;» if a < 0 { return 2 }« else { return 3 }¦; return 3» }`, `dep.F(1)`),
		"moved file":          pair(`func F() { g() }`, `dep.F()`).with("dep/«b¦c».go", `func g() {}`),
		"any":                 pair(`func F(v «interface{}¦any») { _ = []«interface{}¦any»{v} }`, `dep.F(1)`),
		"named constant":      pair(`«¦const limit = 5;» func F() int { return «5¦limit» }`, `dep.F()`),
		"renamed helper":      pair(`type t struct{ «a¦b» int }; func (v t) «m¦M»() { «g¦h»(v.«a¦b») }; func «g¦h»(int) {}; func F() { t{}.«m¦M»() }`, `dep.F()`),
		"keyed literal":       pair(`type t struct{ a int }; func F() { _ = []t{«t{1}¦{a: 1}»} }`, `dep.F()`),
		"additions":           pair(`type T struct{ A int«¦; B int» }; «¦func (T) M() {}; func G() {}»`, `_ = dep.T{A: 1}`),
		"unused method":       pair(`type T int; func (T) M() {}; func (T) String() string { return "«a¦b»" }`, `dep.T(0).M(); fmt.Sprint(1)`),
		"printed not decoded": pair(`type T int; func (*T) UnmarshalJSON() `+changes, `var v any; fmt.Sprint(dep.T(0)); json.Unmarshal(nil, v)`),
		"encoded not decoded": pair(`type T int; func (*T) UnmarshalJSON() `+changes, `json.Marshal(dep.T(0))`),
		"never instantiated":  pair(`type I interface{ M() }; type t int; var _ I = t(0); func (t) M() `+changes+`; func F(i I) { i.M() }`, `dep.F(nil)`),
		"never invoked":       pair(`type I interface{ M(); N() }; type t int; func (t) M() {}; func (t) N() `+changes+`; func New() I { return t(0) }`, `dep.New().M()`),
		"reader not closed":   pair(`type t int; func (t) Read() {}; func (t) Close() `+changes+`; func New() io.Reader { return t(0) }`, `dep.New()`),
		"other global":        pair(`var a, b int; func init() { a = 1; b = «1¦2» }; func F() int { return a }`, `dep.F()`),
		"a new handle":        pair(handles+`var a«¦, b» = d.New(1)«¦, d.New(2)»; func F() int { return a.n + len(d.m) }`, `dep.F()`),
		"an operand":          pair(`var a, b, one *big.Int; func init() { a.Sub(«a¦b», one) }; func F() any { return one }`, `dep.F()`),
		"unread tag":          pair("type T struct{ A int `json:\"«a¦b»\"` }", `_ = dep.T{}.A`),
		"grown interface":     pair(`type I interface{ M()«¦; N()» }; func F(i I) { i.M() }`, `dep.F(nil)`),
		"assembly comment":    pair(`func F()`, `dep.F()`).with("dep/a.s", "RET «¦// done»"),
		"other embedded file": pair("\n//go:embed a.txt\nvar S string", `_ = dep.S`).with("dep/a.txt", "a").with("dep/b.txt", "«a¦b»"),
		"moved behind aliases": pair(`«type T struct{ n n }; type n int; const C T2 = 1; type T2 int; func (t T) M() T2 { return h(t) }; func h(T) T2 { return C }¦`+
			"import \"dep/in\"\ntype T = in.T\ntype T2 = in.T2; const C = in.C»", `_ = dep.T{}.M() == dep.C`).
			with("dep/in/a.go", `«¦type T struct{ n n }; type n int; const C T2 = 1; type T2 int; func (t T) M() T2 { return h(t) }; func h(T) T2 { return C }»`),
		"renamed behind an alias": pair("«¦\ntype Old = New\n»type «Old¦New» int; func F(«Old¦New») {}", `dep.F(dep.Old(1))`),
		"filled by another name":  pair(`var m = map[int]int{}; func init() { t := m; t[0] = «1¦2» }; func F() {}`, `dep.F()`),
		"unreached error":         pair(`func F() {}; func g() { missing() }`, `dep.F()`),
	} {
		if got := outcome(goreach.Compare(t.Context(), f.bump())); got != "" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestUnknownIsNeverUnchanged(t *testing.T) {
	plain := func() files { return pair(`func F() {}`, `dep.F()`) }
	for want, f := range map[string]files{
		"a.go:1 does not compile":           pair(`func F() {}`, `dep.F(); missing().M()`),
		"dep.F could not be read or":        pair(`func F() { «¦missing()» }`, `dep.F()`),
		"dep/unreadable.go could not be":    plain().with("dep/unreadable.go", ""),
		"app/b.go could not be":             plain().with("app/b.go", "func {"),
		"the package gone was not found":    plain().with("app/b.go", `import _ "gone"`),
		`dep imports "gone", which was not`: plain().with("dep/b.go", `«¦import _ "gone"»`),
		"which is for another platform":     plain().with("app/a_windows.go", `import _ "dep/win"`).with("dep/win/a_windows.go", ""),
	} {
		if got := outcome(goreach.Compare(t.Context(), f.bump())); !strings.HasPrefix(got, "not analysed") || !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := outcome(goreach.Compare(ctx, plain().bump())); !strings.Contains(got, "out of time") {
		t.Errorf("with no time, got %q", got)
	}
	blob := make([]byte, goreach.MaxSource+1)
	for name, want := range map[string]string{"large.s": "builds have more than 128 MiB", "large.go": "dep has more than 20 MiB"} {
		b := plain().with("dep/"+name, "").bump()
		read := b.Old.Read
		b.Old.Read = func(file string) ([]byte, error) {
			if strings.HasSuffix(file, name) {
				return blob, nil
			}
			return read(file)
		}
		if got := outcome(goreach.Compare(t.Context(), b)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestUseNamesSitesAndChangedLines(t *testing.T) {
	r := goreach.Compare(t.Context(), files{
		"dep/sub/a.go":  "\nfunc F(«a¦b» int) int {\n«a¦b»++\n«¦// Doubled.\n»return «a + 1¦b * 2»\n}\nfunc G() {}",
		"app/a_test.go": "import \"dep/sub\"\nvar v = sub.F(1)",
		"app/z.go":      "import \"dep/sub\"\ntype T int\nfunc (*T) M() { sub.F(1); sub.G() }",
	}.bump())
	want := &goreach.Result{From: "v1", To: "v2", Symbols: []string{"sub.F", "sub.G"}, Uses: []evidence.Use{{
		Symbol: "sub.F", Change: evidence.UseCode,
		Sites:  []evidence.Site{{File: "z.go", Line: 3, In: "T.M"}, {File: "a_test.go", Line: 2, In: "v", Test: true}},
		Places: []evidence.Place{{Symbol: "sub.F", File: "sub/a.go", Line: 5, Old: "return a + 1", New: "return b * 2", CoverKey: "go:dep/sub/a.go", Lines: []int{5}}},
	}}}
	if got := r.Modules["dep"]; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestUsesInTestsAreKeptApartFromShippedOnes(t *testing.T) {
	const dep = `type T int; func New() T { return 0 }; func (T) String() string { return "«a¦b»" }`
	for use, inTestsOnly := range map[string]bool{`dep.New()`: true, `var v any = dep.T(0); fmt.Sprint(v)`: false} {
		f := pair(dep, use).with("app/a_test.go", `import ("dep"; "fmt"); func g() { fmt.Sprint(dep.New()) }`)
		uses := goreach.Compare(t.Context(), f.bump()).Modules["dep"].Uses
		if len(uses) == 0 || uses[0].Sites[0].Test != inTestsOnly {
			t.Errorf("%s: got %+v", use, uses)
		}
	}
}

func TestLargeBumpListsTheGravestUses(t *testing.T) {
	dep, use := "func «Z¦Y»() {}", "dep.Z()"
	for i := range 20 {
		dep, use = dep+fmt.Sprintf("; func F%d() %s", i, changes), fmt.Sprintf("dep.F%d(); ", i)+use
	}
	r := goreach.Compare(t.Context(), pair(dep, use).bump()).Modules["dep"]
	if len(r.Uses) != 12 || r.MoreUses != 9 || r.Uses[0].Symbol != "dep.Z" {
		t.Errorf("got %d more than %+v", r.MoreUses, r.Uses)
	}
}

func TestNewMajorVersionIsComparedWithTheOld(t *testing.T) {
	b := files{
		"dep«¦/v2»/a.go": `type T int; func F() T { return 0 }; func G() ` + changes,
		"app/a.go":       `import "dep«¦/v2»"; func f() { dep.F(); dep.G() }`,
	}.bump()
	b.Moved = map[string]string{"dep": "dep/v2"}
	if got := outcome(goreach.Compare(t.Context(), b)); got != "G code at G" {
		t.Errorf("got %q", got)
	}
}

func TestModuleThatOnlyBuildsAToolIsATool(t *testing.T) {
	f := pair(`func F() {}`, ``).with("mid/a.go", `package main; import "dep"; func main() { dep.F() }`)
	directive := f.bump()
	directive.Tools = []string{"mid"}
	for _, b := range []goreach.Bump{directive, f.with("app/tools_windows.go", `import _ "mid"`).bump()} {
		if r := goreach.Compare(t.Context(), b).Modules["dep"]; !r.Tool || r.Why != "" {
			t.Errorf("got %+v", r)
		}
	}
}

func TestOwnVersionInAStringIsNoChange(t *testing.T) {
	for text, want := range map[string]string{`"«1.4.0¦1.5.0»"`: "", `"«1.0¦2.0»"`: "F default at Version"} {
		b := pair(`const Version = `+text+`; func F(s string) string { return s + Version }`, `dep.F("")`).bump()
		for version, build := range map[string]goreach.Build{"v1.4.0": b.Old, "v1.5.0": b.New} {
			for _, p := range build.Packages {
				if p.ImportPath == "dep" {
					p.Module.Version = version
				}
			}
		}
		if got := outcome(goreach.Compare(t.Context(), b)); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestHelpersAndFuzzersAreNotShipped(t *testing.T) {
	const use = `import "dep"; func g() { dep.F() }`
	for file, c := range map[string]struct {
		text    string
		shipped bool
	}{
		"app/fuzz.go":                {"//go:build gofuzz\n\npackage app; " + use, false},
		"app/internal/testutil/a.go": {use, false},
		"app/testutil/a.go":          {use, true},
		"app/mocks/a.go":             {use, true},
		"app/other.go":               {"//go:build !gofuzz\n\npackage app; " + use, true},
	} {
		uses := goreach.Compare(t.Context(), pair(`func F() `+changes, ``).with(file, c.text).bump()).Modules["dep"].Uses
		if len(uses) != 1 || uses[0].Shipped() != c.shipped {
			t.Errorf("%s: got %+v", file, uses)
		}
	}
}

// handles declares a table d, and handles that can change it.
const handles = `type D struct{ m map[int]int }; type P struct{ d *D; n int }; var d = &D{}
func (d *D) New(n int) *P { return &P{d, n} }; func (p *P) Add() { p.d.m[p.n]++ }; `
