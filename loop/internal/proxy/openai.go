package proxy

// This file holds all that is particular to OpenAI's Responses API.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"autonom/evidence/lazy"
)

var openAI = &api{
	path: OpenAIPath, url: "https://api.openai.com/v1", variables: "OPENAI",
	endpoints: map[string]bool{"/responses": false},
	fields:    openAIFields, refused: openAIRefused,
	admit: admitResponse, prepare: prepareResponse, observe: observeResponse,
}

// openAIRefused read what the account has stored, work on after the answer, or change the price.
var openAIRefused = []string{"previous_response_id", "conversation", "prompt", "background", "prompt_cache_options"}

var openAIFields = []string{
	"model", "input", "instructions", "max_output_tokens", "stream", "stream_options", "tools", "tool_choice",
	"parallel_tool_calls", "reasoning", "text", "include", "store", "temperature", "top_p", "truncation",
	"metadata", "client_metadata", "user", "safety_identifier", "prompt_cache_key", "service_tier",
}

var (
	// standardTiers cost no more than the listed price.
	standardTiers = []any{nil, "auto", "default", "flex"}
	contentParts  = []string{"input_text", "output_text", "reasoning_text", "text", "refusal", "input_image", "input_file"}
	// clientTypes lists, by the key that they stand under, the types that give the service no work of its own.
	clientTypes = map[string][]string{
		"tools": {"function", "custom", "namespace", "local_shell", "apply_patch", "tool_search"},
		"input": {
			"message", "reasoning", "compaction", "additional_tools", "configuration_update",
			"function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output",
			"local_shell_call", "local_shell_call_output", "apply_patch_call", "apply_patch_call_output",
			"tool_search_call", "tool_search_output",
		},
		"tool_choice": {"function", "custom", "allowed_tools", "apply_patch"},
		"content":     contentParts,
		"output":      contentParts,
	}
	// clientKeys hold the client's own vocabulary, which means nothing to the service.
	clientKeys = []string{"parameters", "output_schema", "schema", "arguments", "env", "metadata", "client_metadata"}
)

func admitResponse(c *call, request map[string]any) error {
	if !slices.Contains(standardTiers, request["service_tier"]) {
		return errors.New("the sandbox may not choose a dearer service_tier")
	}
	c.maxOutput = maxOutputTokens
	if request["max_output_tokens"] != nil {
		if err := c.limitOutput(request, "max_output_tokens"); err != nil {
			return err
		}
	}
	return c.inspectResponse("", request)
}

// inspectResponse refuses whatever would make the service reach out for the sandbox, or
// bill for more than tokens. value stands under key, alone or in a list.
func (c *call) inspectResponse(key string, value any) error {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if err := c.inspectResponse(key, item); err != nil {
				return err
			}
		}
	case map[string]any:
		if err := c.inspectItem(key, value); err != nil {
			return err
		}
		for name, child := range value {
			if slices.Contains(clientKeys, name) {
				continue
			}
			if err := c.inspectResponse(name, child); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *call) inspectItem(key string, item map[string]any) error {
	kind, _ := item["type"].(string)
	if kind == "" && item["role"] != nil {
		kind = "message" // without a role, it would refer to a stored item
	}
	image, _ := item["image_url"].(string)
	switch allowed, listed := clientTypes[key]; {
	case listed && !slices.Contains(allowed, kind), kind == "tool_search" && item["execution"] != "client":
		return fmt.Errorf("the sandbox may not send the type %.40q in %s", kind, key)
	case item["file_id"] != nil, item["file_url"] != nil, item["image_url"] != nil && !strings.HasPrefix(image, "data:"):
		return errors.New("the sandbox may not name a file or an image by id or address; send the data itself")
	case key == "reasoning" && item["mode"] != nil && item["mode"] != "standard":
		return errors.New("the sandbox may only use the standard mode of reasoning")
	case slices.Contains([]string{"input_image", "input_file", "reasoning", "compaction"}, kind):
		c.maxInput = contextTokens // these can hold more tokens than bytes
	}
	return nil
}

func prepareResponse(out, from *http.Request, s Service) error {
	if out.URL.User != nil {
		return errors.New("the model service's address holds a user, whose header the key needs; correct OPENAI_BASE_URL on the host")
	}
	// Not those that choose an organization or a project, nor those that leave parts of the answer out.
	copyHeaders(out.Header, from.Header, "Originator", "Session-Id", "X-Openai-Internal-Codex-Responses-Lite")
	out.Header.Set("Authorization", "Bearer "+s.Key)
	return nil
}

// A response is a whole answer, or one so far.
type response struct {
	Status string
	Error  *serviceError
	Usage  struct {
		Input   int64 `json:"input_tokens"`  // cached ones included
		Output  int64 `json:"output_tokens"` // reasoning included
		Details struct {
			Read    int64 `json:"cached_tokens"`
			Written int64 `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	}
}

func (r response) usage() (u usage) {
	read, written := max(r.Usage.Details.Read, 0), max(r.Usage.Details.Written, 0)
	u.raise(usage{input: r.Usage.Input - read - written, output: r.Usage.Output, cacheRead: read, cacheWrite: written})
	return u
}

func observeResponse(m *meter, data []byte) {
	var e struct {
		response     // if it is not streamed
		serviceError // Type is also that of any other event
		Response     *response
		Delta, Item  json.RawMessage
	}
	err := json.Unmarshal(data, &e)
	if err != nil || !m.events {
		m.generated += int64(len(data))
	}
	if err != nil {
		return
	}
	// A finished item repeats its deltas, if there were any.
	m.generated += int64(len(e.Delta))
	if e.Type == "response.output_item.done" {
		m.generated = max(m.generated, int64(len(e.Item)))
	}
	r := *cmp.Or(e.Response, &e.response)
	status := r.Status
	if m.events {
		status = strings.TrimPrefix(e.Type, "response.")
	}
	failed := status == "failed" || status == "error"
	if !failed && status != "completed" && status != "incomplete" {
		return
	}
	m.complete = true
	if u := r.usage(); u != (usage{}) { // a gateway that counts nothing must not make calls free
		m.usage, m.final = u, true
	}
	if failed {
		m.failResponse(*cmp.Or(r.Error, &e.serviceError))
	}
}

var (
	// ownFault matches the codes of failures that are the request's own.
	ownFault = lazy.Compile(`^(context_length_exceeded|invalid_|image_)|_policy`)
	// waitHint is how a rate limit gives its wait once the headers have gone.
	waitHint = lazy.Compile(`(?i)try again in ((?:[\d.]+(?:ms|s|m|h))+)`)
)

// failResponse takes in a failure that came after the status 200.
func (m *meter) failResponse(e serviceError) {
	code, _ := e.Code.(string)
	// These are found before the model starts, and are not billed.
	unstarted := e.unpaid() || code == "rate_limit_exceeded" || code == "context_length_exceeded"
	m.refused = unstarted && m.generated == 0 && !m.final
	if ownFault.MatchString(code) {
		return
	}
	m.fault = &Fault{
		Message:   "the model service failed in mid-answer: " + cmp.Or(e.Message, code, "no reason given"),
		Permanent: e.unpaid() || code == "model_not_found", NoCredit: e.unpaid(),
	}
	if hint := waitHint.FindStringSubmatch(e.Message); hint != nil {
		m.fault.RetryAfter, _ = time.ParseDuration(hint[1]) // zero if it is none
	}
}
