package proxy

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"autonom/evidence"
	"autonom/loop/modeltest"
)

func TestParallelCallsOvershootByOneCallAtMost(t *testing.T) {
	service := standIn(t, modeltest.Steps()) // $1.50 a call
	o := options(service.URL)
	o.CostUSD = 4
	r := modelRig(t, o)
	var calls sync.WaitGroup
	for range 30 {
		calls.Go(func() {
			got := r.post(message("priced", true))
			if got.status != http.StatusOK && (got.status != http.StatusPaymentRequired || got.header.Get("X-Should-Retry") != "false") {
				t.Errorf("got %+v", got)
			}
		})
	}
	calls.Wait()
	if s := r.Spend(); !near(s.CostUSD, 4.5) || len(service.Requests()) != 3 || !r.Exhausted() || r.TakeFault() != nil {
		t.Errorf("spend %+v in %d requests, exhausted %t", s, len(service.Requests()), r.Exhausted())
	}
}

func TestCallWaitsOnlyWhileOthersCouldUseUpTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(amount{usd: 5}, nil)
		start := func(ctx context.Context) (*reservation, chan error) {
			r, done := &reservation{model: "m", prices: Prices{"m": {Input: 1e6}}, most: amount{usd: 3}}, make(chan error, 1)
			go func() { done <- b.reserve(ctx, r) }()
			synctest.Wait()
			return r, done
		}
		ctx, giveUp := context.WithCancel(t.Context())
		first, one := start(t.Context())
		_, two := start(t.Context())
		_, three := start(t.Context())
		_, four := start(ctx)
		if got := []int{len(one), len(two), len(three), len(four)}; !slices.Equal(got, []int{1, 1, 0, 0}) {
			t.Fatalf("admitted: %v", got)
		}
		giveUp()
		if err := <-four; !errors.Is(err, context.Canceled) {
			t.Errorf("a waiting call whose client left: %v", err)
		}
		b.settle(first, usage{input: 1})
		if err := <-three; err != nil || b.exhausted() {
			t.Errorf("once the first call proved cheap: %v, exhausted %t", err, b.exhausted())
		}
	})
}

func TestUnknownModelIsBoundedByTokens(t *testing.T) {
	o := options(standIn(t, modeltest.Steps()).URL) // 1,100 tokens a call
	o.Tokens = 2000
	r := modelRig(t, o)
	for i, want := range []int{200, 200, 402} {
		got := r.post(message("priced-2", true))
		if r.Spend(); got.status != want || r.Exhausted() != (i > 0) {
			t.Errorf("call %d: status %d, exhausted %t", i+1, got.status, r.Exhausted())
		}
	}
	if s := r.Spend(); s.UnpricedTokens != 2200 || !near(s.CostUSD, 3) || s.AssumedUSD != s.CostUSD || !slices.Equal(s.UnpricedModels, []string{"priced-2"}) {
		t.Errorf("spend %+v", s)
	}
}

func TestUnknownModelCostsAsMuchAsTheDearest(t *testing.T) {
	o := options(standIn(t, modeltest.Steps()).URL) // 1,000 tokens in and 100 out
	o.Prices = Prices{"cheap": {Input: 1, Output: 1}, "dear": {Input: 1000, Output: 5000}}
	o.CostUSD = 2
	r := modelRig(t, o)
	for i, want := range []int{200, 200, 402} {
		if got := r.post(message("unheard-of", true)); got.status != want {
			t.Errorf("call %d: status %d after $%v", i+1, got.status, r.Spend().CostUSD)
		}
	}
}

func TestZeroBudgetAllowsNoCall(t *testing.T) {
	o := options(standIn(t, modeltest.Steps()).URL)
	o.CostUSD = 0
	r := modelRig(t, o)
	if !r.Exhausted() {
		t.Error("not exhausted")
	}
	for _, model := range []string{"priced", "unknown"} {
		if got := r.post(message(model, true)); got.status != http.StatusPaymentRequired {
			t.Errorf("%s: status %d", model, got.status)
		}
	}
}

func TestEarlierSpendCounts(t *testing.T) {
	o := options(standIn(t, modeltest.Steps()).URL) // $1.50 a call
	o.CostUSD, o.Spent = 4, evidence.Spend{Calls: 2, CostUSD: 3}
	r := modelRig(t, o)
	first, second := r.post(message("priced", true)), r.post(message("priced", true))
	if s := r.Spend(); first.status != http.StatusOK || second.status != http.StatusPaymentRequired || s.Calls != 3 || !near(s.CostUSD, 4.5) {
		t.Errorf("statuses %d and %d, spend %+v", first.status, second.status, s)
	}
}

func TestRefusedAdmissionIsASpentBudget(t *testing.T) {
	service := standIn(t, modeltest.Steps())
	o := options(service.URL)
	o.Admit = func() bool { return len(service.Requests()) == 0 }
	r := modelRig(t, o)
	first, second := r.post(message("priced", true)), r.post(message("priced", true))
	if first.status != http.StatusOK || second.status != http.StatusPaymentRequired || r.Spend().Calls != 1 || !r.Exhausted() || r.TakeFault() != nil {
		t.Errorf("statuses %d and %d, spend %+v, exhausted %t", first.status, second.status, r.Spend(), r.Exhausted())
	}
}
