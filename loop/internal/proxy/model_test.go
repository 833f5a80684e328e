package proxy

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"autonom/loop/modeltest"
)

func TestServiceGetsTheKeyAndOnlyListedHeaders(t *testing.T) {
	var got *http.Request
	service := serve(t, func(_ http.ResponseWriter, r *http.Request) { got = r })
	r := modelRig(t, options(service+"/gateway/"))
	r.do(http.MethodPost, messages+"?beta=true&other=1", message("priced", false),
		"X-Api-Key", "", "Authorization", "Bearer "+r.Token(), "Anthropic-Beta", "b", "Cookie", "c", "Accept-Encoding", "br")
	if got == nil {
		t.Fatal("the call did not reach the service")
	}
	if got.RequestURI != "/gateway/v1/messages?beta=true" {
		t.Errorf("the service was asked for %s", got.RequestURI)
	}
	for name, want := range map[string]string{
		"X-Api-Key": realKey, "Anthropic-Beta": "b", "Authorization": "", "Cookie": "", "Accept-Encoding": "gzip",
	} {
		if value := got.Header.Get(name); value != want {
			t.Errorf("%s = %q, want %q", name, value, want)
		}
	}
}

func TestRefusedCallsNeverReachTheService(t *testing.T) {
	service := standIn(t, modeltest.Steps())
	r, good := modelRig(t, options(service.URL)), message("priced", false)
	with := func(field string) reply { return r.post(`{` + field + `,` + good[1:]) }
	holding := func(block string) reply { return r.post(strings.Replace(good, `"hi"`, `[`+block+`]`, 1)) }
	for name, c := range map[string]struct {
		got  reply
		want int
	}{
		"no token":             {r.post(good, "X-Api-Key", ""), 401},
		"another run's token":  {r.post(good, "X-Api-Key", New(Options{}).Token()), 401},
		"a stage without it":   {newRig(t, options(service.URL), Access{}).post(good), 403},
		"GET":                  {r.do(http.MethodGet, messages, ""), 403},
		"batches":              {r.do(http.MethodPost, messages+"/batches", good), 403},
		"dot segments":         {r.do(http.MethodPost, messages+"/../files", good), 403},
		"too large":            {r.post(strings.Repeat(" ", maxRequestBytes+1)), 413},
		"not JSON":             {r.post(good + "}"), 400},
		"not an object":        {r.post("[]"), 400},
		"no max_tokens":        {r.post(`{"model":"priced"}`), 400},
		"negative max_tokens":  {r.post(strings.Replace(good, "100", "-100", 1)), 400},
		"markup for a model":   {r.post(message("a\n## b", false)), 400},
		"two models":           {with(`"mod\u0065l":"dear"`), 400},
		"a model in capitals":  {with(`"Model":"dear"`), 400},
		"web search":           {with(`"tools":[{"type":"web_search_20250305"}]`), 400},
		"a future server tool": {with(`"tools":[{"name":"a"},{"type":"browse_20990101"}]`), 400},
		"MCP":                  {with(`"mcp_servers":[]`), 400},
		"a dearer speed":       {with(`"speed":"fast"`), 400},
		"an image by URL":      {holding(`{"type":"image","source":{"type":"url","url":"http://127.0.0.1/"}}`), 400},
		"a nested file":        {holding(`{"type":"tool_result","content":[{"type":"document","source":{"type":"file"}}]}`), 400},
		"a pending fetch":      {holding(`{"type":"server_tool_use","name":"web_fetch"}`), 400},
	} {
		if c.got.status != c.want || !strings.Contains(c.got.body, "autonom: ") {
			t.Errorf("%s: got %d %s %v, want %d", name, c.got.status, c.got.body, c.got.err, c.want)
		}
	}
	if n, fault := len(service.Requests()), r.TakeFault(); n > 0 || fault == nil || !fault.OfRequest {
		t.Errorf("the service got %d requests; fault %v", n, fault)
	}
	for name, got := range map[string]reply{
		"a tool's own schema": with(`"tools":[{"name":"a","input_schema":{"properties":{"source":{"type":"string"}}}}]`),
		"a tool's own input":  holding(`{"type":"tool_use","input":{"source":{"type":"url"}}}`),
		"an inline image":     holding(`{"type":"image","source":{"type":"base64","data":"AA=="}}`),
	} {
		if got.status != http.StatusOK {
			t.Errorf("%s: got %d %s", name, got.status, got.body)
		}
	}
}

func TestANewFieldIsLeftOutAndStopsNoCall(t *testing.T) {
	service := standIn(t, modeltest.Steps())
	got := modelRig(t, options(service.URL)).post(`{"next_year":{"source":{"type":"url"}},` + message("priced", true)[1:])
	if sent := service.Requests(); got.status != http.StatusOK || len(sent) != 1 || strings.Contains(string(sent[0].Body), "next_year") {
		t.Errorf("got %d %s, and the service got %+v", got.status, got.body, sent)
	}
}

func TestKeyNeverComesBack(t *testing.T) {
	for _, status := range []int{200, 307, 400, 401, 500} {
		elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
		r := modelRig(t, options(serve(t, func(w http.ResponseWriter, r *http.Request) {
			key := r.Header.Get("X-Api-Key")
			w.Header().Set("Request-Id", key)
			w.Header().Set("Location", elsewhere+"/"+key)
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"type":"error","error":{"message":"bad key %s"}}`, key)
		})))
		got := r.post(message("priced", false))
		if all := fmt.Sprint(got, r.TakeFault()); got.body == "" || strings.Contains(all, realKey) {
			t.Errorf("status %d: %s", status, all)
		}
	}
}

func TestKeyIsMaskedWhereverTheStreamSplits(t *testing.T) {
	text := "ca" + realKey + " and " + realKey + " can"
	for size := 1; size <= len(text); size++ {
		mask, got := keyMask{key: realKey}, ""
		for i := 0; i < len(text); i += size {
			got += string(mask.next([]byte(text[i:min(i+size, len(text))]), i+size >= len(text)))
		}
		if got != "ca[key] and [key] can" {
			t.Errorf("pieces of %d: %q", size, got)
		}
	}
}

func TestFaultsSayWhetherTryingAgainCanHelp(t *testing.T) {
	for _, c := range []struct {
		turn             modeltest.Turn
		fault, permanent bool
	}{
		{modeltest.Turn{Text: "fine"}, false, false},
		{modeltest.Turn{Status: 400, Text: "prompt is too long"}, true, false},
		{modeltest.Turn{Status: 400, Text: "Your credit balance is too low"}, true, true},
		{modeltest.Turn{Status: 401}, true, true},
		{modeltest.Turn{Status: 403}, true, true},
		{modeltest.Turn{Status: 404, Text: "model: unheard-of"}, true, true},
		{modeltest.Turn{Status: 429}, true, false},
		{modeltest.Turn{Status: 529}, true, false},
		{modeltest.Turn{Status: 529, MidStream: true}, true, false},
	} {
		r := modelRig(t, options(standIn(t, modeltest.Steps(c.turn)).URL))
		got := r.post(message("priced", true))
		fault := r.TakeFault()
		if (fault != nil) != c.fault || c.fault && (fault.Permanent != c.permanent || fault.OfRequest != (c.turn.Status == 400 && !c.permanent) || !strings.Contains(fault.Message, c.turn.Text)) {
			t.Errorf("%+v: fault %+v", c.turn, fault)
		}
		if final := got.header.Get("X-Should-Retry") == "false"; final != c.permanent {
			t.Errorf("%+v: retry forbidden = %t", c.turn, final)
		}
		if r.TakeFault() != nil {
			t.Errorf("%+v: the fault was given twice", c.turn)
		}
		if charged := r.Spend().Calls > 0; charged != (got.status == http.StatusOK) {
			t.Errorf("%+v: charged = %t", c.turn, charged)
		}
	}
}

func TestSuccessfulRetryClearsTheFault(t *testing.T) {
	turns := make(chan modeltest.Turn, 2)
	turns <- modeltest.Turn{Status: 529}
	turns <- modeltest.Turn{Text: "fine"}
	r := modelRig(t, options(standIn(t, func(modeltest.Request) modeltest.Turn { return <-turns }).URL))
	first, second := r.post(message("priced", true)), r.post(message("priced", true))
	if fault := r.TakeFault(); first.status != 529 || second.status != 200 || fault != nil {
		t.Errorf("got %d, %d and fault %+v", first.status, second.status, fault)
	}
}

func TestUnusableServiceIsAFaultAndCostsNothing(t *testing.T) {
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	working := standIn(t, modeltest.Steps()).URL
	for want, service := range map[string]Service{
		"set ANTHROPIC_API_KEY":      {URL: working},
		"correct ANTHROPIC_API_KEY":  {URL: working, Key: realKey + "\n"},
		"correct ANTHROPIC_BASE_URL": {URL: strings.TrimPrefix(working, "http://"), Key: realKey},
		"certificate":                {URL: untrusted.URL, Key: realKey},
	} {
		o := options("")
		o.Anthropic = service
		r := modelRig(t, o)
		r.post(message("priced", true))
		if f := r.TakeFault(); f == nil || !f.Permanent || !strings.Contains(f.Message, want) || r.Spend().Calls > 0 {
			t.Errorf("%s: fault %+v, spend %+v", want, f, r.Spend())
		}
	}
}

func TestOnlyAShortRetryAfterIsLeftToTheAgent(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for value, want := range map[string]time.Duration{"7": 7 * time.Second, inAnHour: time.Hour, "1e99": 31 * 24 * time.Hour, "-5": 0, "NaN": 0, "soon": 0} {
		r := modelRig(t, options(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", value)
			w.WriteHeader(http.StatusTooManyRequests)
		})))
		got, fault := r.post(message("priced", true)), r.TakeFault()
		if fault.RetryAfter > want || fault.RetryAfter < want*9/10 || (got.header.Get("X-Should-Retry") == "false") != (want > maxAgentWait) {
			t.Errorf("%s: fault %+v, headers %v", value, fault, got.header)
		}
	}
}
