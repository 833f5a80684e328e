package proxy

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"autonom/evidence"
	"autonom/loop/modeltest"
)

const responses = OpenAIPath + "/responses"

func openAIOptions(service string) Options {
	o := options(service)
	o.OpenAI = Service{URL: service + "/v1", Key: realKey}
	return o
}

// respond posts a request with more fields, each followed by a comma.
func (r rig) respond(fields string, headers ...string) reply {
	if !strings.Contains(fields, `"input"`) {
		fields += `"input":"hi",`
	}
	headers = append([]string{"X-Api-Key", "", "Authorization", "Bearer " + r.Token()}, headers...)
	return r.do(http.MethodPost, responses, `{`+fields+`"model":"priced"}`, headers...)
}

const streamed = `"stream":true,`

func TestResponsesChargeCachedAndReasoningTokensOnce(t *testing.T) {
	turn := modeltest.Turn{Text: "hi", Usage: modeltest.Usage{Input: 1000, Output: 20, Reasoning: 15, CacheRead: 300, CacheWrite: 40}}
	for _, fields := range []string{streamed, ""} {
		r := modelRig(t, openAIOptions(standIn(t, modeltest.Steps(turn)).URL))
		r.respond(fields)
		got, fault := r.Spend(), r.TakeFault()
		want := evidence.Spend{Calls: 1, InputTokens: 1000, OutputTokens: 20, CacheReadTokens: 300, CacheWriteTokens: 40, CostUSD: got.CostUSD, Models: got.Models}
		if !reflect.DeepEqual(got, want) || !near(got.CostUSD, 1+0.1+0.03+0.05) || fault != nil {
			t.Errorf("%q: spend %+v, fault %+v", fields, got, fault)
		}
	}
}

func TestEveryEndOfAResponseIsMetered(t *testing.T) {
	const counted = `"usage":{"input_tokens":7,"output_tokens":3}`
	for event, fault := range map[string]bool{
		`{"type":"response.incomplete","response":{` + counted + `}}`:                                    false,
		`{"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded"},` + counted + `}}`: true,
	} {
		r := modelRig(t, openAIOptions(serve(t, func(w http.ResponseWriter, _ *http.Request) { sendEvent(w, event) })))
		r.respond(streamed)
		if s, f := r.Spend(), r.TakeFault(); s.InputTokens != 7 || s.OutputTokens != 3 || (f != nil) != fault {
			t.Errorf("%s: spend %+v, fault %+v", event, s, f)
		}
	}
}

func TestResponseWithoutCountsIsEstimated(t *testing.T) {
	text := strings.Repeat("word", 500)
	uncounted := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status":"completed","usage":{},"output":[%q]}`, text)
	})
	cut := standIn(t, modeltest.Steps(modeltest.Turn{Text: text, Cut: true})).URL
	for service, fault := range map[string]bool{uncounted: false, cut: true} {
		r := modelRig(t, openAIOptions(service))
		r.respond(streamed + `"instructions":"` + text + `",`)
		if s, f := r.Spend(), r.TakeFault(); s.InputTokens < 1000 || s.OutputTokens < 1000 || (f != nil) != fault || fault && f.Permanent {
			t.Errorf("cut %t: spend %+v, fault %+v", fault, s, f)
		}
	}
}

func TestOpenAIGetsTheKeyAndTheSandboxDoesNot(t *testing.T) {
	var got *http.Request
	r := modelRig(t, openAIOptions(serve(t, func(w http.ResponseWriter, r *http.Request) {
		got = r
		w.Header().Set("X-Request-Id", realKey)
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":{"message":"%s, or canary-m********host"}}`, realKey)
	})))
	answer := r.respond("", "OpenAI-Project", "other", "X-Codex-Exclude", "usage")
	if got.RequestURI != "/v1/responses" || got.Header.Get("Authorization") != "Bearer "+realKey ||
		got.Header.Get("OpenAI-Project")+got.Header.Get("X-Codex-Exclude") != "" {
		t.Errorf("the service got %s with %v", got.RequestURI, got.Header)
	}
	if all := fmt.Sprint(answer, r.TakeFault()); strings.Contains(all, "canary") || !strings.Contains(all, "[key], or [key]") {
		t.Errorf("the sandbox got %s", all)
	}
}

func TestOnlyResponsesThatCanBeMeteredReachTheService(t *testing.T) {
	service := standIn(t, modeltest.Steps())
	r := modelRig(t, openAIOptions(service.URL))
	item := func(text string) string { return `"input":[` + text + `],` }
	part := func(text string) string { return item(`{"role":"user","content":[` + text + `]}`) }
	for _, fields := range []string{
		`"background":true,`, `"previous_response_id":"r",`, `"conversation":"c",`, `"prompt":{"id":"p"},`, `"model":"dear",`,
		`"service_tier":"priority",`, `"service_tier":{},`, `"prompt_cache_options":{"ttl":"12h"},`, `"reasoning":{"mode":"pro"},`,
		`"max_output_tokens":-1,`, `"tools":[{"type":"web_search"}],`, `"tools":[{"type":"tool_search"}],`,
		`"tools":[{"type":"namespace","tools":[{"type":"mcp"}]}],`, `"tool_choice":{"type":"image_generation"},`,
		item(`{"type":"additional_tools","tools":[{"type":"code_interpreter"}]}`), item(`{"id":"msg_1"}`),
		item(`{"type":"mcp_approval_response"}`), item(`{"type":"function_call_output","output":[{"type":"input_file","file_id":"f"}]}`),
		part(`{"type":"input_image","image_url":"http://127.0.0.1/"}`), part(`{"type":"input_file","file_url":"http://127.0.0.1/"}`),
		part(`{"type":"input_audio"}`),
	} {
		if got := r.respond(fields); got.status != http.StatusBadRequest || !strings.Contains(got.body, "autonom: ") {
			t.Errorf("%s: got %d %s", fields, got.status, got.body)
		}
	}
	for _, path := range []string{"/chat/completions", "/files", "/responses/compact", "/responses/../batches"} {
		if got := r.do(http.MethodPost, OpenAIPath+path, "{}"); got.status != http.StatusForbidden {
			t.Errorf("%s: got %d %s", path, got.status, got.body)
		}
	}
	wrongToken, wrongStage := r.respond("", "Authorization", "Bearer other"), newRig(t, openAIOptions(service.URL), Access{}).respond("")
	if n := len(service.Requests()); n > 0 || wrongToken.status != http.StatusUnauthorized || wrongStage.status != http.StatusForbidden {
		t.Errorf("the service got %d requests; %+v, %+v", n, wrongToken, wrongStage)
	}
	for _, fields := range []string{
		`"tools":[{"type":"function","parameters":{"properties":{"file_id":{},"tools":{"type":"array"}}}}],`,
		`"tools":[{"type":"tool_search","execution":"client"}],"service_tier":"flex","max_output_tokens":null,`,
		part(`{"type":"input_image","image_url":"data:image/png;base64,AA=="}`), item(`{"type":"reasoning","encrypted_content":"AA=="}`),
	} {
		if got := r.respond(fields); got.status != http.StatusOK {
			t.Errorf("%s: got %d %s", fields, got.status, got.body)
		}
	}
}

func TestOpenAIsFaultsAreSorted(t *testing.T) {
	type turn = modeltest.Turn
	for _, c := range []struct {
		turn    turn
		want    *Fault
		charged bool
	}{
		{turn{Status: 400, Code: "context_length_exceeded"}, &Fault{OfRequest: true}, false},
		{turn{Status: 400, Code: "context_length_exceeded", MidStream: true}, nil, false},
		{turn{Status: 400, Code: "model_not_found"}, &Fault{Permanent: true}, false},
		{turn{Status: 429, Code: "insufficient_quota"}, &Fault{Permanent: true, NoCredit: true}, false},
		{turn{Status: 429, Code: "insufficient_quota", MidStream: true}, &Fault{Permanent: true, NoCredit: true}, false},
		{turn{Status: 429, Code: "rate_limit_exceeded", RetryAfter: "7"}, &Fault{RetryAfter: 7 * time.Second}, false},
		{turn{Status: 429, Code: "rate_limit_exceeded", MidStream: true, Text: "Please try again in 1m2.5s."}, &Fault{RetryAfter: 62500 * time.Millisecond}, false},
		{turn{Status: 503}, &Fault{}, false},
		{turn{Status: 500, MidStream: true}, &Fault{}, true},
	} {
		r := modelRig(t, openAIOptions(standIn(t, modeltest.Steps(c.turn)).URL))
		answer, got := r.respond(streamed), r.TakeFault()
		if strings.Contains(answer.body, "try again") {
			t.Errorf("%+v: the agent was told of a long wait", c.turn)
		}
		if got != nil && c.want != nil {
			c.want.Message = got.Message
		}
		if !reflect.DeepEqual(got, c.want) || (r.Spend().Calls > 0) != c.charged {
			t.Errorf("%+v: fault %+v, spend %+v", c.turn, got, r.Spend())
		}
	}
}

func TestBothServicesShareOneBudget(t *testing.T) {
	for name, limit := range map[string]func(*Options){
		"dollars": func(o *Options) { o.CostUSD = 2 },
		"tokens":  func(o *Options) { o.Prices, o.Tokens = nil, 2000 },
		"Admit":   func(o *Options) { left := 2; o.Admit = func() bool { left--; return left >= 0 } },
	} {
		service := standIn(t, modeltest.Steps())
		o := openAIOptions(service.URL)
		limit(&o)
		r := modelRig(t, o)
		got := fmt.Sprint(r.post(message("priced", true)).status, r.respond(streamed).status, r.respond(streamed).status)
		if got != "200 200 402" || len(service.Requests()) != 2 || !r.Exhausted() {
			t.Errorf("%s: got %s, spend %+v", name, got, r.Spend())
		}
	}
}
