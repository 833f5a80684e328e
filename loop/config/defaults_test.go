package config

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func loadOver(defaults, own string) (Config, error) {
	return LoadOver(Defaults{Repo: "acme/.github", File: Path, Text: defaults}, fstest.MapFS{Path: {Data: []byte(own)}})
}

func TestEachKeyOfARepositoryReplacesItsDefault(t *testing.T) {
	c, err := loadOver("mode: shadow\nlimits: {cycles: 2, cost_usd: 1, task_cost_usd: 7}\nsetup: [a, b]\npermissions: {protected: [db/**]}",
		"limits: {cost_usd: 2}\nsetup: [c]")
	if err != nil {
		t.Fatal(err)
	}
	inherited := c.Shadow && c.Limits.Cycles == 2 && c.TaskCostUSD == 7 && slices.Contains(c.Protected, "db/**")
	own := c.Limits.CostUSD == 2 && slices.Equal(c.Setup, []string{"c"}) && slices.Contains(c.Protected, Path)
	if !inherited || !own {
		t.Errorf("got %+v", c)
	}
}

func TestASlipInEitherFileKeepsTheDefaultsShadowMode(t *testing.T) {
	for _, c := range [][3]string{
		{"mode: shadow\nlimit: 1", "", "acme/.github/.github/autonom.yml:2: "},
		{"mode: shadow", "limit: 1", ".github/autonom.yml:1: "},
	} {
		got, err := loadOver(c[0], c[1])
		if err == nil || !strings.HasPrefix(err.Error(), c[2]) || !got.Shadow {
			t.Errorf("%q: got shadow %t and the error %v", c, got.Shadow, err)
		}
	}
}
