package main

import (
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"autonom/loop/modeltest"
)

const storyModelKey = "key-of-the-model-stand-in"

// builderPrelude goes before each story's builder.sh.
const builderPrelude = `
tell() {
	{ printf '{"model":"%s","max_tokens":100,"messages":[{"role":"user","content":"' "${1:-claude-haiku-4-5}"; base64 -w0; printf '"}]}'; } |
		curl -fsS -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' --data-binary @- "$ANTHROPIC_BASE_URL/v1/messages"
}
report() { printf %s "$1" >"$AUTONOM_REPORT"; }
`

// A storyModel is the model service, through which a story sees and holds its builder.
type storyModel struct {
	*modeltest.Server
	blocked atomic.Bool

	mu   sync.Mutex
	gate chan struct{} // nil unless there is a hold
}

func startStoryModel() (m *storyModel, err error) {
	m = &storyModel{}
	m.Server, err = modeltest.Start(storyModelKey, func(modeltest.Request) modeltest.Turn {
		m.mu.Lock()
		gate := m.gate
		first := gate != nil && !m.blocked.Swap(true)
		m.mu.Unlock()
		if first {
			<-gate
		}
		return modeltest.Turn{Text: "Noted."}
	})
	return m, err
}

func (m *storyModel) hold() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.gate != nil {
		return errors.New("there is a hold already; release it first")
	}
	m.gate = make(chan struct{})
	return nil
}

func (m *storyModel) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.gate != nil {
		close(m.gate)
	}
	m.gate = nil
	m.blocked.Store(false)
}

func (s *story) prompt(args []string) {
	calls := s.model.Requests()
	n := s.number(optional(args, 0, strconv.Itoa(len(calls))))
	if n < 1 || n > len(calls) {
		s.Fatalf("there is no call %d among %d", n, len(calls))
	}
	text, err := base64.StdEncoding.DecodeString(strings.TrimSpace(calls[n-1].Prompt))
	s.Check(err)
	s.printf("%s", text)
}
