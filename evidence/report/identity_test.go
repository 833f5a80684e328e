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

func TestOnlyThePresentTimeIsLeftOutOfAGoTestsName(t *testing.T) {
	for name, want := range map[string]string{
		"TestAt/2027-01-02_17:40:01.25_+0000_UTC_m=+0.0012_>_0":                      "TestAt/(now)_>_0",
		"TestAt/Eq(time.Date(2027,_time.May,_2,_17,_25,_55,_505128282,_time.Local))": "TestAt/Eq((now))",
		"TestAt/2020-01-01_00:00:00_+0000_UTC":                                       "TestAt/2020-01-01_00:00:00_+0000_UTC",
	} {
		if got := new(GoNames).Of("p", "run", name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
