package literal

import "testing"

func TestValuesAreToldFromLogic(t *testing.T) {
	for edit, want := range map[[2]string]bool{
		{"", "best_width: -1,"}:                     true,
		{"this.strict = false;", ""}:                true,
		{"wait(30)", "wait(5)"}:                     true,
		{"return a.test(s)", "return /^a/.test(s)"}: true,
		{"return a + 1", "return b * 2"}:            false,
		{"", "if len(s) == 0 {"}:                    false,
		{"n = a / b / c", "n = a / (b * c)"}:        false,
	} {
		if got := Changed(edit[:1], edit[1:]); got != want {
			t.Errorf("%q: got %v", edit, got)
		}
	}
}
