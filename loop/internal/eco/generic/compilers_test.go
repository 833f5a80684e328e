package generic

import (
	"strings"
	"testing"

	"autonom/evidence/report"
)

func TestOnlyTestsAndImportsThatDoNotCompileArePruned(t *testing.T) {
	// The lines that end in "//-" are to go.
	const java = `import shop.Cart;
import shop.Coupon; //-
class CartTest {
  @BeforeEach
  void fill() {
    cart.empty();
  }
  @Test void short1() { cart.total(); }
  @DisplayName("new") //-
  @Test //-
  void redeems() { //-
    if (cart.redeem()) { //-
    } //-
  } //-
  @Test
  void rounds() {
  }
  int helper() {
    return cart.count();
  }
}`
	const rust = `pub fn add() {}
#[cfg(test)]
mod tests {
    #[test] //-
    fn subtracts() { //-
        super::subtract(); //-
    } //-
    #[test]
    fn adds() {
        let unused = 1;
    }
}`
	maven := ""
	for _, line := range []string{"2", "6", "12", "19", "12", "99"} {
		maven += "[ERROR] /work/src/CartTest.java:[" + line + ",5] cannot find symbol\n"
	}
	for file, c := range map[string]struct{ source, log string }{
		"src/CartTest.java": {java, maven},
		"src/lib.rs":        {rust, "error[E0425]: cannot find function `subtract`\n --> src/lib.rs:6:16\n  |\nwarning: unused variable\n  --> src/lib.rs:10:13\n"},
	} {
		var want []string
		for line := range strings.SplitSeq(c.source, "\n") {
			if strings.HasSuffix(line, "//-") {
				line = ""
			}
			want = append(want, line)
		}
		res := report.Result{Ran: true, Exit: 1, Diagnostics: compileErrors(report.Place{Root: "/work"}, c.log)}
		got := prune(res, func(string) []byte { return []byte(strings.ReplaceAll(c.source, " //-", "")) })
		if got[file] != strings.Join(want, "\n") {
			t.Errorf("%s became\n%s", file, got[file])
		}
	}
}

func TestASuiteThatCountsFailuresHasNotPassed(t *testing.T) {
	for log, fails := range map[string]bool{
		"Tests failed: 1\nTests passed: 300\n":             true,
		"PASSED: 12\r\nFAILED: 10\r\n":                     true,
		"12 Tests 1 Failures 0 Ignored\nFAIL\n":            true,
		"Tests failed: 0\nTests passed: 300\n":             false,
		"12 Tests 0 Failures 0 Ignored\nOK\n":              false,
		"connect failed: 111\nok\n":                        false,
		"failed: 1\n" + strings.Repeat("ok\n", tallyLines): false,
	} {
		if got := admittedFailures(log); (got != "") != fails {
			t.Errorf("%q gave %q", log, got)
		}
	}
}
