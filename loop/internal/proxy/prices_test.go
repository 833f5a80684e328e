package proxy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeFile(t *testing.T, dir, name, text string) string {
	file := filepath.Join(dir, name)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestNoPriceIsGuessed(t *testing.T) {
	prices := Prices{"m-4": {Input: 1}, "m-4-20250101": {Input: 2}}
	for model, want := range map[string]float64{
		"m-4": 1, "m-4-latest": 1, "m-4-20260101": 1, "m-4-20250101": 2, "m-4-5": 0, "m-45": 0, "m-4-5-20260101": 0, "m": 0,
	} {
		if got := prices.find(model); (got == nil) != (want == 0) || got != nil && got.Input != want {
			t.Errorf("%s: %+v, want input %v", model, got, want)
		}
	}
}

func TestOperatorsPricesWin(t *testing.T) {
	prices, err := LoadPrices(writeFile(t, t.TempDir(), "p.yml", "claude-sonnet-5-6: {input: 9, output: 8, cache_read: 0, cache_write: 6}"))
	if err != nil {
		t.Fatal(err)
	}
	if prices["claude-sonnet-5-6"] != (Price{Input: 9, Output: 8, CacheWrite: 6}) || prices.find("claude-opus-5-6") == nil {
		t.Errorf("prices: %+v", prices)
	}
}

func TestBadPricesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"m: {input: 1, output: 1}":                                               "four prices",
		"m: {input: -1, output: 1, cache_read: 1, cache_write: 1}":               "four prices",
		"m: {input: .nan, output: 1, cache_read: 1, cache_write: 1}":             "four prices",
		"m: {input: 1, output: 1, cache_read: 1, cache_write: 1, long_after: 9}": "long_factor",
		"m: {inptu: 1}": "inptu",
		"- m":           "line 1",
	} {
		_, err := LoadPrices(writeFile(t, t.TempDir(), "p.yml", text))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "p.yml") {
			t.Errorf("%s: %v", text, err)
		}
	}
	if _, err := LoadPrices(filepath.Join(t.TempDir(), "absent.yml")); err == nil {
		t.Error("a missing file was accepted")
	}
}

func TestLongPromptCostsItsHigherRate(t *testing.T) {
	price := &Price{Output: 1e6, LongAfter: 100, LongFactor: 5}
	for read, want := range map[int64]float64{90: 1, 91: 5} {
		if got := (usage{input: 10, cacheRead: read, output: 1}).at(*price); !near(got, want) {
			t.Errorf("a prompt of %d tokens: $%v, want $%v", read+10, got, want)
		}
	}
}

func TestLongPromptsOutputMayHaveItsOwnFactor(t *testing.T) {
	prices, err := parsePrices([]byte("m: {input: 1, output: 10, cache_read: 0, cache_write: 0, long_after: 9, long_factor: 2, long_output_factor: 1.5}"))
	if got := prices.charge("m", usage{input: 1e6, output: 1e6}).usd; err != nil || !near(got, 2+15) {
		t.Errorf("$%v, %v", got, err)
	}
}
