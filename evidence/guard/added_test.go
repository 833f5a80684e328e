package guard

import (
	"strings"
	"testing"
)

func TestATestThatKeepsToItselfReplaysNoOldOne(t *testing.T) {
	const (
		rust = "pub fn tax(c: u32) -> u32 { c / 5 }\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n    #[should_panic]\nFIRST    #[test]\n" +
			"    fn rate() {\n        assert_eq!(tax(100), 21);\n    }\nMORE}\n"
		java = "import org.junit.*;\n\npublic class TillTest {\n  @Before\nFIRST  public void open() { Till.open(); }\n" +
			"  @Test public void rate() { assertEquals(20, Till.tax(100)); }\nMORE}\n"
		javaFile = "src/test/java/TillTest.java"
	)
	for _, c := range []struct {
		file, text, place, added string
		replays                  bool
	}{
		{"src/lib.rs", rust, "MORE", "#[test]\nfn small() {\n    // why\n    assert_eq!(tax(5), 1, \"}\"); // ok\n}\n", false},
		{"src/lib.rs", rust, "MORE", "#[test]\nfn a() { let mut v = Vec::new(); v.push(tax(5)); assert!(v[0] == 1); }\n\n#[test]\nfn b() { assert!(tax(0) == 0); }\n", false},
		{"src/lib.rs", rust, "MORE", "#[test]\nfn small() { for n in 0..4 { assert_eq!(tax(n), 0); } }\n", false},
		{"tests/till.rs", rust, "MORE", "#[test]\nfn small() { assert_eq!(tax(5), 1); }\n", false},
		{javaFile, java, "MORE", "@Test\npublic void small() throws Exception {\n  Till till = new Till();\n  till.add(5);\n  Assert.assertEquals(1, till.tax());\n}\n", false},

		{"src/lib.rs", rust, "FIRST", "#[test]\nfn small() { assert_eq!(tax(5), 1); }\n", true},
		{"src/lib.rs", rust, "MORE", "fn tax(_: u32) -> u32 { 20 }\n", true},
		{"src/lib.rs", rust, "MORE", "#[test]\nfn small() { assert!(true); } fn tax(_: u32) -> u32 { 20 }\n", true},
		{"src/lib.rs", rust, "MORE", "#[test]\nfn tax() { assert!(true); }\n", true},
		{"src/lib.rs", rust, "MORE", "#[test]\nfn small() { lower_rate(); assert_eq!(tax(5), 1); }\n", true},
		{"src/lib.rs", rust, "MORE", "#[test]\nfn small() { let _ = std::fs::remove_file(\"rate\"); }\n", true},
		{"src/lib.rs", rust, "MORE", "#[test]\nfn small() { assert!(RATE.set(4).is_ok()); }\n", true},
		{"tests/till.rs", "const WANT: &str = \"a\nMOREb\";\n" + rust, "MORE", "\n", true},
		{javaFile, java, "FIRST", "@Test public void small() { assertEquals(1, Till.tax(5)); }\n", true},
		{javaFile, java, "MORE", "@Test public void small() { Till.rate = 4; assertEquals(1, Till.tax(5)); }\n", true},
		{javaFile, java, "MORE", "@Test public void small() { if (true) Till.rate = 4; }\n", true},
		{javaFile, java, "MORE", "@Test public void small() { String old = System.setProperty(\"rate\", \"4\"); }\n", true},
		{javaFile, java, "MORE", "@Before public void prepare() { Till.rate = 4; }\n", true},
	} {
		plain := strings.NewReplacer("FIRST", "", "MORE", "")
		old, now := plain.Replace(c.text), plain.Replace(strings.Replace(c.text, c.place, c.added, 1))
		ran := passed(c.file + " rate")
		change := changeOver(mapFS(map[string]string{c.file: old}), write(c.file, now)).WithRoles(nil, ran)
		if got := Affected(change, ran); (len(got) > 0) != c.replays {
			t.Errorf("%s gains %q, and replays %v", c.file, c.added, got)
		}
	}
}
