package report

import (
	"io"
	"strings"
	"testing"
)

func TestAJavaObjectInATestsNameHasNoNumber(t *testing.T) {
	j := NewJUnit(Place{})
	_, _ = io.WriteString(j, `<testsuite><testcase classname="a.ATest" name="b[0]([Ljava.lang.String;@27912e3, a.Cart@32193bea, me@face)"/></testsuite>`+"\n")
	ids := j.Report(0).IDs()
	if len(ids) != 1 || !strings.HasSuffix(ids[0].Name, "b[0]([Ljava.lang.String;@…, a.Cart@…, me@face)") {
		t.Errorf("got %v", ids)
	}
}
