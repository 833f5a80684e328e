package proxy

// This file holds all that is particular to Anthropic's Messages API.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

var anthropic = &api{
	path: AnthropicPath, url: "https://api.anthropic.com", variables: "ANTHROPIC",
	endpoints: map[string]bool{"/v1/messages": false, "/v1/messages/count_tokens": true},
	fields:    anthropicFields, refused: anthropicRefused,
	admit: admitMessage, prepare: prepareMessage, observe: observeMessage,
}

// anthropicRefused give the service work of its own, or change the price.
var anthropicRefused = []string{"mcp_servers", "container", "speed", "inference_geo"}

var anthropicFields = []string{
	"model", "messages", "system", "max_tokens", "stream", "tools", "tool_choice", "metadata", "stop_sequences",
	"temperature", "top_k", "top_p", "thinking", "output_config", "output_format", "context_management",
	"cache_control", "service_tier",
}

var (
	// clientTool matches the types of tool that the client runs, not the service.
	clientTool = lazy.Compile(`^(|custom|(bash|text_editor|memory)_\d{8})$`)
	// serverBlock matches content that declares a tool of the service's, or asks it to run one.
	serverBlock = lazy.Compile(`^(server_tool|mcp_|web_search|web_fetch|code_execution|container_)`)
)

func admitMessage(c *call, request map[string]any) error {
	if err := c.limitOutput(request, "max_tokens"); err != nil && !c.free {
		return err
	}
	return c.inspect("", request)
}

// inspect refuses whatever would make the service reach out for the sandbox.
// value stands under key, alone or in a list.
func (c *call) inspect(key string, value any) error {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if err := c.inspect(key, item); err != nil {
				return err
			}
		}
	case map[string]any:
		kind, _ := value["type"].(string)
		switch {
		case serverBlock.MatchString(kind) || key == "tools" && !clientTool.MatchString(kind):
			return fmt.Errorf("the sandbox may not use the server-side tool %.40q", kind)
		case key == "source" && kind == "base64":
			c.maxInput = contextTokens // a compressed file holds more tokens than bytes
		case key == "source" && kind != "text" && kind != "content":
			return fmt.Errorf("the sandbox may not use a source of type %.40q; send the data itself", kind)
		}
		for name, child := range value {
			// These are in the client's own vocabulary, and mean nothing to the service.
			if name == "input_schema" || name == "input_examples" || name == "schema" || name == "input" && kind == "tool_use" {
				continue
			}
			if err := c.inspect(name, child); err != nil {
				return err
			}
		}
	}
	return nil
}

func prepareMessage(out, from *http.Request, s Service) error {
	if from.URL.Query().Get("beta") == "true" {
		out.URL.RawQuery = strings.TrimPrefix(out.URL.RawQuery+"&beta=true", "&")
	}
	copyHeaders(out.Header, from.Header, "Anthropic-Version", "Anthropic-Beta")
	out.Header.Set("X-Api-Key", s.Key)
	if s.Workspace != "" {
		out.Header.Set("Anthropic-Workspace-Id", s.Workspace)
	}
	if password, ok := out.URL.User.Password(); ok {
		out.SetBasicAuth(out.URL.User.Username(), password)
	}
	return nil
}

// An event is one event of a stream, a whole message or an error.
type event struct {
	Type    string
	Usage   *counts
	Message struct{ Usage counts }
	Delta   struct {
		Text, Thinking string
		PartialJSON    string `json:"partial_json"`
	}
	Error struct{ Type, Message string }
}

type counts struct {
	Input         int64 `json:"input_tokens"`
	Output        int64 `json:"output_tokens"`
	CacheRead     int64 `json:"cache_read_input_tokens"`
	CacheWrite    int64 `json:"cache_creation_input_tokens"`
	CacheCreation struct {
		Hour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	// Iterations include passes, such as compaction, that the other fields leave out.
	Iterations []counts
}

func (c counts) usage() usage {
	var u usage
	for _, pass := range c.Iterations {
		u.input += pass.Input
		u.output += pass.Output
		u.cacheRead += pass.CacheRead
		u.cacheWrite += pass.CacheWrite
		u.cacheWriteHour += pass.CacheCreation.Hour
	}
	u.raise(usage{c.Input, c.Output, c.CacheRead, c.CacheWrite, c.CacheCreation.Hour})
	return u
}

func observeMessage(m *meter, data []byte) {
	var e event
	err := json.Unmarshal(data, &e)
	if err != nil || !m.events {
		m.generated += int64(len(data))
	}
	if err != nil {
		return
	}
	m.generated += int64(len(e.Delta.Text) + len(e.Delta.Thinking) + len(e.Delta.PartialJSON))
	m.usage.raise(e.Message.Usage.usage())
	m.complete = m.complete || e.Type == "message" || e.Type == "message_stop"
	switch {
	case e.Type == "error":
		m.fault = &Fault{
			Message:   "the model service failed in mid-answer: " + cmp.Or(e.Error.Message, e.Error.Type),
			Permanent: slices.Contains([]string{"authentication_error", "permission_error", "billing_error"}, e.Error.Type),
			NoCredit:  e.Error.Type == "billing_error",
		}
	case e.Usage != nil:
		m.usage.raise(e.Usage.usage())
		m.final = m.usage != usage{} // a gateway that counts nothing must not make calls free
	case e.Type == "content_block_delta":
		m.final = false
	}
}
