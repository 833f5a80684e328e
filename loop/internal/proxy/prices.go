package proxy

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"

	"autonom/evidence/lazy"

	"gopkg.in/yaml.v3"
)

//go:embed prices.yml
var builtinPrices []byte

// A Price is what a model costs, in US dollars per million tokens.
type Price struct {
	Input     float64
	Output    float64
	CacheRead float64
	// CacheWrite is for the shortest-lived cache. One that lasts an hour costs twice Input.
	CacheWrite float64
	// A call whose prompt has more than LongAfter tokens costs LongFactor times
	// as much. Both are zero for a model that has one rate.
	LongAfter  int64
	LongFactor float64
	// LongOutputFactor, if set, takes the place of LongFactor for output.
	LongOutputFactor float64
}

// Prices holds prices by model id. An id with a date or "-latest" at its end
// falls back to the id without it. No price is guessed from a similar name.
type Prices map[string]Price

// LoadPrices returns the built-in prices, overridden by those in a YAML file
// unless file is empty. Each entry there reads
//
//	model-id: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}
func LoadPrices(file string) (Prices, error) {
	prices, err := parsePrices(builtinPrices)
	if err != nil || file == "" {
		return prices, err
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading model prices: %w", err)
	}
	own, err := parsePrices(text)
	if err != nil {
		return nil, fmt.Errorf("reading model prices from %s: %w; write each entry as "+
			"MODEL: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}, in dollars per million tokens", file, err)
	}
	maps.Copy(prices, own)
	return prices, nil
}

func parsePrices(text []byte) (Prices, error) {
	// Pointers, because a price that was left out must not make tokens free.
	type entry struct {
		Input      *float64 `yaml:"input"`
		Output     *float64 `yaml:"output"`
		CacheRead  *float64 `yaml:"cache_read"`
		CacheWrite *float64 `yaml:"cache_write"`
		LongAfter  int64    `yaml:"long_after"`
		LongFactor float64  `yaml:"long_factor"`
		LongOutput float64  `yaml:"long_output_factor"`
	}
	var entries map[string]entry
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&entries); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	prices := Prices{}
	for _, model := range slices.Sorted(maps.Keys(entries)) {
		e := entries[model]
		for _, v := range []*float64{e.Input, e.Output, e.CacheRead, e.CacheWrite} {
			if v == nil || *v < 0 || math.IsNaN(*v) || math.IsInf(*v, 0) {
				return nil, fmt.Errorf("%q needs four prices, each zero or more", model)
			}
		}
		tiered := e.LongAfter > 0 && e.LongFactor >= 1 && !math.IsInf(e.LongFactor, 0)
		if !tiered && (e.LongAfter != 0 || e.LongFactor != 0) {
			return nil, fmt.Errorf("%q needs both long_after and long_factor, each 1 or more, or neither", model)
		}
		if valid := tiered && e.LongOutput >= 1 && !math.IsInf(e.LongOutput, 0); !valid && e.LongOutput != 0 {
			return nil, fmt.Errorf("%q needs a long_output_factor of 1 or more beside long_after, or none", model)
		}
		prices[model] = Price{*e.Input, *e.Output, *e.CacheRead, *e.CacheWrite, e.LongAfter, e.LongFactor, e.LongOutput}
	}
	return prices, nil
}

var versionSuffix = lazy.Compile(`(-latest|[-@]20\d{6}|-20\d\d-\d\d-\d\d)$`)

// find returns nil for a model that has no price.
func (p Prices) find(model string) *Price {
	for _, id := range []string{model, versionSuffix.ReplaceAllString(model, "")} {
		if price, ok := p[id]; ok {
			return &price
		}
	}
	return nil
}

// charge takes a model with no known price to be the dearest, so that a limit in dollars holds for it too.
func (p Prices) charge(model string, u usage) amount {
	if price := p.find(model); price != nil {
		return amount{usd: u.at(*price)}
	}
	most := amount{tokens: u.input + u.output + u.cacheRead + u.cacheWrite}
	for _, price := range p {
		most.usd = max(most.usd, u.at(price))
	}
	return most
}

// at gives the usage in dollars.
func (u usage) at(price Price) float64 {
	factor, outputFactor := 1.0, 1.0
	if price.LongAfter > 0 && u.input+u.cacheRead+u.cacheWrite > price.LongAfter {
		factor, outputFactor = price.LongFactor, cmp.Or(price.LongOutputFactor, price.LongFactor)
	}
	input := float64(u.input)*price.Input +
		float64(u.cacheRead)*price.CacheRead +
		float64(u.cacheWrite-u.cacheWriteHour)*price.CacheWrite +
		float64(u.cacheWriteHour)*max(2*price.Input, price.CacheWrite)
	return (factor*input + outputFactor*float64(u.output)*price.Output) / 1e6
}
