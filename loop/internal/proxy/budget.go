package proxy

import (
	"context"
	"errors"
	"slices"
	"sync"

	"autonom/evidence"
)

// maxModels bounds the names that a Spend lists. All tokens are counted.
const maxModels = 10

var errBudget = errors.New("the run's budget for the model is spent")

// An amount is dollars, and the tokens of models that have no known price.
type amount struct {
	usd    float64
	tokens int64
}

// A budget admits a call only if something would be left even after every call
// in flight had cost the most that it can. So however many calls run at once,
// each limit is passed by no more than the cost of one.
type budget struct {
	limit   amount
	onSpend func(evidence.Spend)
	admit   func() bool // may be nil

	mu       sync.Mutex
	changed  *sync.Cond
	spend    evidence.Spend
	inFlight map[*reservation]struct{}
	refused  bool
}

// A reservation is a call in flight.
type reservation struct {
	model  string
	prices Prices
	most   amount
}

func newBudget(limit amount, onSpend func(evidence.Spend)) *budget {
	b := &budget{limit: limit, onSpend: onSpend, inFlight: map[*reservation]struct{}{}}
	b.changed = sync.NewCond(&b.mu)
	return b
}

// reserve admits a call, which must then be settled. While the answer depends on
// calls in flight, it waits for them.
func (b *budget) reserve(ctx context.Context, r *reservation) error {
	if err := b.await(ctx, r); err != nil || b.admit == nil || b.admit() {
		return err
	}
	b.mu.Lock()
	b.refused = true
	b.mu.Unlock()
	b.settle(r, usage{})
	return errBudget
}

func (b *budget) await(ctx context.Context, r *reservation) error {
	defer context.AfterFunc(ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.changed.Broadcast()
	})()
	b.mu.Lock()
	defer b.mu.Unlock()
	for ctx.Err() == nil {
		used := amount{b.spend.CostUSD, b.spend.UnpricedTokens}
		if !b.admits(r, used) {
			b.refused = true
			return errBudget
		}
		for other := range b.inFlight {
			used.usd += other.most.usd
			used.tokens += other.most.tokens
		}
		if b.admits(r, used) {
			b.inFlight[r] = struct{}{}
			return nil
		}
		b.changed.Wait()
	}
	return ctx.Err()
}

// admits lets no model go on once the money is spent.
func (b *budget) admits(r *reservation, used amount) bool {
	return used.usd < b.limit.usd && (r.prices.find(r.model) != nil || used.tokens < b.limit.tokens)
}

// settle ends a call and charges what it used.
func (b *budget) settle(r *reservation, u usage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.inFlight, r)
	b.changed.Broadcast()
	if u == (usage{}) {
		return
	}
	s, charge := &b.spend, r.prices.charge(r.model, u)
	s.Calls++
	s.InputTokens += u.input
	s.OutputTokens += u.output
	s.CacheReadTokens += u.cacheRead
	s.CacheWriteTokens += u.cacheWrite
	s.CostUSD += charge.usd
	s.UnpricedTokens += charge.tokens
	if charge.tokens > 0 {
		s.AssumedUSD += charge.usd
		s.UnpricedModels = withModel(s.UnpricedModels, r.model)
	}
	s.Models = withModel(s.Models, r.model)
	if b.onSpend != nil {
		b.onSpend(b.snapshot())
	}
}

func withModel(names []string, model string) []string {
	if len(names) == maxModels || slices.Contains(names, model) {
		return names
	}
	return append(names, model)
}

func (b *budget) snapshot() evidence.Spend {
	s := b.spend
	s.Models, s.UnpricedModels = slices.Clone(s.Models), slices.Clone(s.UnpricedModels)
	return s
}

// total waits until no call is in flight.
func (b *budget) total() evidence.Spend {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.inFlight) > 0 {
		b.changed.Wait()
	}
	return b.snapshot()
}

func (b *budget) exhausted() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	unpriced := b.spend.UnpricedTokens
	return b.refused || b.spend.CostUSD >= b.limit.usd || unpriced > 0 && unpriced >= b.limit.tokens
}
