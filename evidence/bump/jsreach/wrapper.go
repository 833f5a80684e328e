package jsreach

import (
	"slices"

	"autonom/evidence/syntax"
)

// unwrap gives the body of a file that is one function called at once, or a UMD
// factory that needs nothing but exports. Any other file stays as it is.
func unwrap(file syntax.Tokens) syntax.Tokens {
	all := slices.DeleteFunc(file.Statements(), func(st syntax.Tokens) bool { return len(st) == 1 && st[0].Kind == syntax.String })
	if len(all) != 1 {
		return file
	}
	call := syntax.Bare(all[0])
	if call.At(0).Is("!") {
		call = call[1:]
	}
	if len(call) < 2 || !call.Last().Is("(") {
		return file
	}
	callee, args := call[:len(call)-1], call.Last().Children.Split(",")
	if callee.Last().Is("call") && len(callee) > 2 && len(args) == 1 {
		callee, args = callee[:len(callee)-2], nil
	}
	params, body, ok := function(syntax.Bare(callee))
	if !ok || len(body) == 0 {
		return file
	}
	if len(params)+len(args) == 0 {
		return body
	}
	if len(args) == 0 || !mentions(body, "amd") || mentions(body, "require") {
		return file
	}
	params, body, _ = function(syntax.Bare(args[len(args)-1]))
	if len(params) == 1 && params[0].Is("exports") {
		return body
	}
	statements := body.Statements()
	if len(params) > 0 || len(statements) == 0 {
		return file
	}
	last := statements[len(statements)-1]
	if !last[0].Is("return") {
		return file
	}
	// What the factory returns is what the file exports.
	name, equals := last[0], last[0]
	name.Text, name.Value = "exports", "exports"
	equals.Kind, equals.Text, equals.Value = syntax.Punct, "=", "="
	i := 0
	for &body[i] != &last[0] {
		i++
	}
	value := i + 1
	for j, t := range last {
		if t.Is(",") {
			value = i + j + 1
		}
	}
	return slices.Concat(body[:i], body[i+1:value], syntax.Tokens{name, equals}, body[value:])
}

func mentions(ts syntax.Tokens, names ...string) bool {
	for t := range ts.All() {
		if t.Is(names...) {
			return true
		}
	}
	return false
}
