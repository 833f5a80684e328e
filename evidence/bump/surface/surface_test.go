package surface

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// tree reads files, each of which follows a line "== name". The text before the first is that of main.
func tree(main, text string) fstest.MapFS {
	files := fstest.MapFS{}
	for part := range strings.SplitSeq(main+"\n"+text, "\n== ") {
		name, content, _ := strings.Cut(part, "\n")
		files[name] = &fstest.MapFile{Data: []byte(content + "\n")}
	}
	return files
}

func outline(r Result) string {
	var lines []string
	for _, u := range slices.Concat(r.Uses, r.Lost) {
		var at []int
		for _, s := range u.Sites {
			at = append(at, s.Line)
		}
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(u.Symbol, " ", u.Change, " ", at)), " "))
		if !u.Shipped() {
			lines[len(lines)-1] += " in tests"
		}
	}
	return strings.Join(lines, "; ")
}

type comparison struct{ name, use, old, now, want string }

func TestPython(t *testing.T) {
	const session = "class Session:\n    def __init__(self, url): ...\n    def get(self, path, retries=3): ...\n"
	var stars, starred string
	for _, name := range "abcdefghijkl" {
		stars += fmt.Sprintf("from .%c import *\n", name)
		starred += fmt.Sprintf("\n== kit/%c.py\n", name)
	}
	for _, c := range []comparison{
		{"behind many stars", "import kit\nkit.load(a=1)", stars + starred + "def load(a): ...", stars + starred + "def load(): ...", "kit.load signature [2]"},
		{"removed", "import kit\nkit.load(1)", "def load(a): ...", "def read(a): ...", "kit.load removed [2]"},
		{"removed under another name", "from kit import (\n  load as l,\n)\nl(1)", "def load(a): ...", "", "kit.load removed [2 4]"},
		{"removed module", "import kit.util as u\nu.f()", "\n== kit/util.py\ndef f(): ...", "", "kit.util removed [1 2]"},
		{"removed constant in an f-string", "import kit\nx = f'{kit.LIMIT}'", "LIMIT: int = 1", "", "kit.LIMIT removed [2]"},
		{"removed behind a star", "from kit import *\nload(1)\nprint(2)", "def load(a): ...", "", "kit.load removed [2]"},
		{"moved behind an import", "import kit\nkit.load(1)", "def load(a): ...", "from ._io import load\n== kit/_io.py\ndef load(b): ...", ""},
		{"moved behind a star", "import kit\nkit.load(1)", "def load(a): ...", "from .io import *\n== kit/io.py\ndef load(a, b): ...", "kit.load signature [2]"},
		{"moved behind an alias", "import kit\nkit.load(1)", "def load(a): ...", "def read(a): ...\nload = read", ""},
		{"module hidden by its function", "from kit.load import load\nload(1)", "\n== kit/load.py\ndef load(a): ...", "from .load import load\n== kit/load.py\ndef load(a): ...", ""},
		{"own submodule", "import kit\nkit.io.f()", "from . import io\n== kit/io.py\ndef f(): ...", "from . import io\n== kit/io.py\n", "kit.io.f removed [2]"},
		{"perhaps provided at run time", "import kit\nkit.load", "def load(a): ...", "def __getattr__(name): ...", "kit.load [2]"},
		{"declared in a stub", "import kit\nkit.load(1)", "def load(a): ...", "\n== kit/__init__.pyi\ndef load(a: int) -> None: ...", ""},
		{"its absence is handled", "try:\n  from kit import load\nexcept ImportError:\n  load = None\nload(1)", "def load(a): ...", "", ""},
		{"an optional package", "try:\n  import kit\nexcept ImportError:\n  kit = None\nkit.load(1)", "def load(a): ...", "", "kit.load removed [5]"},
		{"a parameter of the same name", "import kit\ndef f(kit, *a):\n  kit.load(1)", "def load(a): ...", "", ""},
		{"a keyword of the same name", "from kit import *\nf(load=1)", "def load(a): ...", "", ""},
		{"the repository's own module", "from .kit import load\nload(1)", "def load(a): ...", "", ""},

		{"newly required", "import kit\nkit.load(1)\nkit.load(1, b=2)", "def load(a, b=None): ...", "def load(a, b): ...", "kit.load signature [2]"},
		{"keyword gone", "import kit\nkit.load(1)\nkit.load(a=1)", "def load(a): ...", "def load(text): ...", "kit.load signature [3]"},
		{"keyword only", "import kit\nkit.load(1, 2)", "def load(a, b): ...", "def load(a, *, b): ...", "kit.load signature [2]"},
		{"position only", "import kit\nkit.load(a=1)", "def load(a): ...", "def load(a, /): ...", "kit.load signature [2]"},
		{"reordered", "import kit\nkit.load(1, 2)", "def load(a, b): ...", "def load(b, a): ...", "kit.load signature [2]"},
		{"now async", "import kit\nkit.load()", "def load(): ...", "async def load(): ...", "kit.load signature [2]"},
		{"harmless signature", "import kit\nkit.load(lambda x, y: x, *r)", "def load(a, b='x'): ...", "def load(a: int, b: str = \"x\", *, c=1, **kw) -> None: ...", ""},
		{"default", "import kit\nkit.load()\nkit.load(safe=True)", "def load(safe=True): ...", "def load(safe=False): ...", "kit.load default [2]"},

		{"constructor", "from kit import Session\nSession('u')", session, strings.Replace(session, "url", "url, key", 1), "kit.Session signature [2]"},
		{"method of a variable", "import kit\nwith kit.Session('u') as s:\n  s.get('p')", session, strings.Replace(session, "=3", "=0", 1), "kit.Session.get default [3]"},
		{"method of a parameter", "import kit\ndef f(s: kit.Session):\n  s.get('p')", session, strings.Replace(session, "get", "fetch", 1), "kit.Session.get removed [3]"},
		{"method of an attribute", "import kit\nclass A:\n  def __init__(self):\n    self.s = kit.Session('u')\n  def f(self):\n    self.s.get('p')",
			session, strings.Replace(session, "get", "fetch", 1), "kit.Session.get removed [6]"},
		{"method moved to a base", "import kit\nkit.Session('u').get('p')", session, strings.Replace(session, "Session", "Base", 1) + "class Session(Base): ...", ""},
		{"circular imports", "import kit\nkit.load", "def load(): ...", "from .a import *\n== kit/a.py\nfrom kit import *", "kit.load removed [2]"},
	} {
		refs, ok := PythonReferences("app.py", []byte(c.use+"\n"), false)
		got := Compare(refs, Python(tree("kit/__init__.py", c.old)), Python(tree("kit/__init__.py", c.now)))
		if !ok || outline(got) != c.want {
			t.Errorf("%s: got %q, want %q", c.name, outline(got), c.want)
		}
	}
}

func TestRust(t *testing.T) {
	const client = "pub struct Client<T> { a: T }\nimpl<T: Into<u8>> Client<T> {\n pub const fn new(url: &'static str) -> Self { todo!() }\n pub fn send(&self) {}\n}\n"
	for _, c := range []comparison{
		{"removed", "fn f() {\n kit::load(1);\n}", "pub fn load(a: u8) {}", "// pub fn load(a: u8) {}\nconst A: &str = r#\"pub fn load(\"#;", "kit::load removed [2]"},
		{"made private", "use kit::{self, io::{load as l, Kept}};\nfn f() { l(1) }", "pub mod io { pub fn load() {} pub struct Kept; }",
			"pub mod io { pub(crate) fn load() {} pub struct Kept; }", "kit::io::load removed [1 2]"},
		{"variant", "use kit::Mode;\nconst M: Mode = Mode::Fast;", "pub enum Mode { Slow(u8, u8), #[doc = \"\"] Fast }", "pub enum Mode { Slow(u8, u8) }", "kit::Mode::Fast removed [2]"},
		{"macro", "fn f() { kit::say!(); }", "#[macro_export]\nmacro_rules! say { () => {} }", "", "kit::say removed [1]"},
		{"method", "use kit::Client;\nfn f(c: Client) {\n c.send();\n c.other();\n}", client, strings.Replace(client, "send", "post", 1), "kit::Client::send removed [3]"},
		{"behind a glob", "use kit::*;\nfn f() { Client::new(\"\"); }", client, strings.Replace(client, "str)", "str, n: u8)", 1), "kit::Client::new signature [2]"},
		{"only in tests", "#[cfg(test)]\nmod tests {\n fn f() { kit::load(); }\n}", "pub fn load() {}", "", "kit::load removed [3] in tests"},
		{"after the tests", "#[cfg(test)]\nmod tests {}\nfn f() { kit::load(); }", "pub fn load() {}", "", "kit::load removed [3]"},
		{"in a comment or a string", "// kit::load()\nfn f() { ('\"', \"kit::load()\"); }", "pub fn load() {}", "", ""},
		{"moved behind an export", "use kit::load;", "pub fn load() {}", "mod io;\npub use io::{read as load};\n== src/io.rs\npub fn read() {}", ""},
		{"moved to another crate", "use kit::Client;\nfn f() { Client::new(\"\"); }", client, "pub use kit_core::*;", "kit::Client [1 2]"},
		{"made by a macro", "use kit::Flags;", "pub struct Flags;", "flags! { Flags }", "kit::Flags [1]"},
		{"derived now", "fn f() { kit::A::default(); }", "pub struct A;\nimpl Default for A { fn default() -> A { A } }", "#[derive(Default)]\npub struct A;", ""},

		{"new parameter", "use kit::load;", "pub fn load(a: u8) {}", "pub fn load(a: u8, b: u8) {}", "kit::load signature [1]"},
		{"new type", "use kit::load;", "pub fn load(a: u8) {}", "pub fn load(a: &str) {}", "kit::load signature [1]"},
		{"new result", "use kit::load;", "pub fn load() -> u8 {}", "pub fn load() -> Result<u8, E> {}", "kit::load signature [1]"},
		{"result behind an alias", "use kit::load;", "pub fn load() -> Found<u8> {}", "pub type Got<T = u8> = io::Found<T>;\npub fn load() -> Got {}", ""},
		{"now async", "use kit::load;", "pub fn load() {}", "pub async fn load() {}", "kit::load signature [1]"},
		{"harmless signature", "use kit::load;", "pub fn load<'a>(a: &'a str, b: Map<u8, u8>, c: &str) -> Result<u8> {}",
			"pub const fn load<P: AsRef<str>>(\n mut text: &str,\n b: std::Map<u8, u8>,\n c: P,\n) -> crate::Result<u8, E> where P: Sized {}", ""},
	} {
		refs := slices.DeleteFunc(RustReferences("src/main.rs", []byte(c.use), false), func(r Reference) bool { return r.Path[0] != "kit" })
		got := Compare(refs, Rust(tree("src/lib.rs", c.old)), Rust(tree("src/lib.rs", c.now)))
		if outline(got) != c.want {
			t.Errorf("%s: got %q, want %q", c.name, outline(got), c.want)
		}
	}
}

// A dependency's text is anybody's, so no part of a file may make a reader panic.
func FuzzReaders(f *testing.F) {
	for _, whole := range []string{
		"from . import (a as b)\nimport kit.c\n@d.e\nasync def f(a, /, *b, c: int = -1, **d) -> g:\n  for h in i:\n    self.j = k = kit.l(m=1).n\nclass O(p.Q, r=s): pass\n",
		"#[cfg(test)] pub use kit::{self, b as c, *}; impl<T> D<T> for E where { pub async fn f<G>(&self, h: impl I) -> J<K> { l!(m); 'n'; r#\"o\"# } } pub extern crate p;",
	} {
		for i := range whole {
			f.Add(whole[:i])
			f.Add(whole[i:])
		}
	}
	f.Fuzz(func(_ *testing.T, text string) {
		refs, _ := PythonReferences("app.py", []byte(text), false)
		refs = append(refs, Reference{Path: []string{"kit", "f"}, call: &call{positional: 1}})
		Compare(refs, Python(tree("kit/__init__.py", text)), Python(tree("kit/__init__.py", text)))
		refs = append(RustReferences("main.rs", []byte(text), false), refs...)
		Compare(refs, Rust(tree("src/lib.rs", text)), Rust(tree("src/lib.rs", text)))
	})
}
