package modeltest_test

import (
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"autonom/loop/modeltest"
)

func start(t *testing.T, turns ...modeltest.Turn) *modeltest.Server {
	server, err := modeltest.Start("key", modeltest.Steps(turns...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func post(t *testing.T, s *modeltest.Server, key, body string) (int, string) {
	req, err := http.NewRequest(http.MethodPost, s.URL+"/v1/messages", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("X-Api-Key", key)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(text)
}

func TestStepsFollowTheAnsweredCalls(t *testing.T) {
	script := modeltest.Steps(
		modeltest.Turn{Text: "first", Calls: []modeltest.Call{modeltest.Read("a"), modeltest.Bash("true")}},
		modeltest.Turn{Text: "second", Calls: []modeltest.Call{modeltest.Edit("a", "x", "y")}},
	)
	for results, want := range map[int]string{0: "first", 2: "second", 3: "Done.", 9: "Done."} {
		if got := script(modeltest.Request{ToolResults: results}).Text; got != want {
			t.Errorf("after %d results: %q, want %q", results, got, want)
		}
	}
}

func TestRequestsAreParsedAndKept(t *testing.T) {
	server := start(t)
	post(t, server, "key", `{"model":"m","stream":true,"system":"rules","tools":[{"name":"Bash"}],"messages":[
		{"role":"user","content":"task"},{"role":"assistant","content":"reply"},
		{"role":"user","content":[{"type":"tool_result","is_error":true,"content":[{"type":"text","text":"exit 1"}]},{"type":"text","text":"more"}]}]}`)
	got := server.Requests()[0]
	want := modeltest.Request{
		Path: "/v1/messages", Header: got.Header, Body: got.Body, Model: "m", Stream: true, System: "rules", Prompt: "task\nmore",
		Tools: []string{"Bash"}, ToolResults: 1, Results: []modeltest.Result{{Text: "exit 1", IsError: true}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAnswersTakeTheFormAskedFor(t *testing.T) {
	server := start(t, modeltest.Use(modeltest.Bash("ls")))
	const rest = `"model":"m","messages":[{"role":"user","content":"task"}]}`
	for _, c := range []struct {
		key, body string
		status    int
		want      string
	}{
		{"key", `{` + rest, 200, `"input":{"command":"ls"}`},
		{"key", `{"stream":true,` + rest, 200, `"partial_json":"{\"command\":\"ls\"}"`},
		{"other", `{` + rest, 401, "authentication_error"},
		{"key", `{}`, 400, "invalid_request_error"},
	} {
		if status, body := post(t, server, c.key, c.body); status != c.status || !strings.Contains(body, c.want) {
			t.Errorf("%+v: got %d %s", c, status, body)
		}
	}
}
