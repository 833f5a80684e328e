package proxy

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"autonom/evidence"
	"autonom/loop/modeltest"
)

const startEvent = `{"type":"message_start","message":{"usage":{"input_tokens":500,"output_tokens":1}}}`

func TestEveryKindOfTokenIsMetered(t *testing.T) {
	turn := modeltest.Turn{Text: "hi", Usage: modeltest.Usage{Input: 1000, Output: 20, CacheRead: 300, CacheWrite: 40, CacheWriteHour: 5}}
	for _, stream := range []bool{true, false} {
		var told evidence.Spend
		o := options(standIn(t, modeltest.Steps(turn)).URL)
		o.OnSpend = func(s evidence.Spend) { told = s }
		r := modelRig(t, o)
		r.post(message("priced-20260101", stream))
		counted := r.do(http.MethodPost, messages+"/count_tokens", message("priced", false))
		got := r.Spend()
		want := evidence.Spend{Calls: 1, InputTokens: 1000, OutputTokens: 20, CacheReadTokens: 300, CacheWriteTokens: 45, CostUSD: got.CostUSD, Models: got.Models}
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(told, got) || !near(got.CostUSD, 1+0.1+0.03+0.05+0.01) {
			t.Errorf("stream %t: spend %+v, told %+v", stream, got, told)
		}
		if fault := r.TakeFault(); !strings.Contains(counted.body, "input_tokens") || fault != nil {
			t.Errorf("counting tokens gave %+v and fault %+v", counted, fault)
		}
	}
}

func TestCountsAreCumulativeWhereverTheStreamSplits(t *testing.T) {
	stream := "event: message_start\ndata:" + startEvent + "\n\n: comment\n" +
		`data: {"type":"message_delta","usage":{"output_tokens":10}}` + "\r\n\r\n" +
		`data: {"type":"message_delta","usage":{"input_tokens":null,"output_tokens":25,` +
		`"iterations":[{"input_tokens":500,"output_tokens":25},{"input_tokens":7,"output_tokens":3}]}}`
	for size := 1; size <= len(stream); size++ {
		m := meter{api: anthropic, events: true}
		for i := 0; i < len(stream); i += size {
			m.read([]byte(stream[i:min(i+size, len(stream))]), i+size >= len(stream))
		}
		if got := m.charge(call{maxOutput: 100}, time.Hour); got != (usage{input: 507, output: 28}) {
			t.Fatalf("pieces of %d: %+v", size, got)
		}
	}
}

func TestGzipDoesNotBlindTheMeter(t *testing.T) {
	r := modelRig(t, options(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		defer z.Close()
		fmt.Fprint(z, `{"type":"message","usage":{"input_tokens":700,"output_tokens":9}}`)
	})))
	got := r.post(message("priced", false), "Accept-Encoding", "gzip")
	if s := r.Spend(); s.InputTokens != 700 || s.OutputTokens != 9 || !strings.Contains(got.body, "usage") {
		t.Errorf("spend %+v for %q", s, got.body)
	}
}

func sendUnfinished(w http.ResponseWriter) {
	sendEvent(w, startEvent)
	sendEvent(w, `{"type":"content_block_delta","delta":{"text":"`+strings.Repeat("word", 30)+`"}}`)
}

func TestCutAnswerIsChargedAndIsAFault(t *testing.T) {
	for name, c := range map[string]struct {
		service       http.HandlerFunc
		input, output int64
	}{
		"dropped":     {func(w http.ResponseWriter, _ *http.Request) { sendUnfinished(w); panic(http.ErrAbortHandler) }, 500, 60},
		"ended early": {func(w http.ResponseWriter, _ *http.Request) { sendUnfinished(w) }, 500, 60},
		"no message":  {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }, 40, 0},
		"no answer":   {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 40, 0},
	} {
		r := modelRig(t, options(serve(t, c.service)))
		r.post(message("priced", true))
		if s, f := r.Spend(), r.TakeFault(); s.InputTokens < c.input || s.OutputTokens < c.output || f == nil || f.Permanent {
			t.Errorf("%s: spend %+v, fault %+v", name, s, f)
		}
	}
}

func TestAnswerWithoutCountsIsEstimatedAndIsNoFault(t *testing.T) {
	r := modelRig(t, options(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"type":"message","usage":{},"content":[{"type":"text","text":"`+strings.Repeat("word", 30)+`"}]}`)
	})))
	r.post(message("priced", false))
	if s, f := r.Spend(), r.TakeFault(); s.InputTokens < 40 || s.OutputTokens < 60 || f != nil {
		t.Errorf("spend %+v, fault %+v", s, f)
	}
}

// The service never finishes here, so reading anything shows that nothing is buffered.
func TestAbandonedStreamIsChargedAndIsNoFault(t *testing.T) {
	r := modelRig(t, options(serve(t, func(w http.ResponseWriter, r *http.Request) {
		sendUnfinished(w)
		<-r.Context().Done()
	})))
	ctx, abandon := context.WithCancel(t.Context())
	defer abandon()
	resp, err := r.open(ctx, http.MethodPost, messages, message("priced", true))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), "word") {
			abandon()
		}
	}
	if s, f := r.Spend(), r.TakeFault(); s.InputTokens != 500 || s.OutputTokens < 60 || f != nil {
		t.Errorf("spend %+v, fault %+v", s, f)
	}
}

func TestUnseenThinkingIsChargedByTimeUpToMaxTokens(t *testing.T) {
	for took, want := range map[time.Duration]int64{10 * time.Second: 2000, time.Hour: 5000} {
		if got := new(meter).charge(call{maxOutput: 5000}, took).output; got != want {
			t.Errorf("after %v: %d tokens, want %d", took, got, want)
		}
	}
}

func TestStalledStreamIsEndedChargedAndAFault(t *testing.T) {
	r := modelRig(t, options(serve(t, func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		sendUnfinished(w)
		<-req.Context().Done()
	})))
	r.silence = 500 * time.Millisecond
	got := r.post(message("priced", true))
	if s, f := r.Spend(), r.TakeFault(); got.err == nil || s.OutputTokens < 60 || f == nil || f.Permanent || !strings.Contains(f.Message, errSilence.Error()) {
		t.Errorf("reply %+v, spend %+v, fault %+v", got, s, f)
	}
}
