// Package modeltest is a scripted stand-in for Anthropic's Messages API and OpenAI's
// Responses API, on loopback. It speaks enough of each for a real coding agent to
// work against it. No model is involved, and its token counts are the script's.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// maxRequestBytes is the real service's limit.
const maxRequestBytes = 32 << 20

// A Script chooses the answer to a request. Calls may overlap.
type Script func(Request) Turn

// Steps plays turns in order within each conversation, moving on as their tool
// calls are answered. Past the last one it says that it is done.
func Steps(turns ...Turn) Script {
	return func(r Request) Turn {
		calls := 0
		for _, turn := range turns {
			if calls >= r.ToolResults {
				return turn
			}
			calls += len(turn.Calls)
		}
		return Turn{Text: "Done."}
	}
}

// A Server is a running stand-in.
type Server struct {
	URL string // the base URL, without the /v1 that OpenAI's clients need added

	key    string
	script Script
	http   *http.Server

	mu        sync.Mutex
	requests  []Request
	workspace string
}

// Start serves script on a free loopback port, to clients that send key.
func Start(key string, script Script) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the model stand-in: %w", err)
	}
	s := &Server{URL: "http://" + listener.Addr().String(), key: key, script: script}
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // ends with Close
	return s, nil
}

// Close stops the server and drops its connections.
func (s *Server) Close() { _ = s.http.Close() }

// RequireWorkspace makes the key one of Anthropic's that is not scoped to a workspace, so that each request must name this one.
func (s *Server) RequireWorkspace(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workspace = id
}

// Requests returns every request so far, refused ones included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	req := Request{Path: r.URL.Path, Header: r.Header.Clone(), Body: body}
	parse := req.parse
	if req.Path == responsesPath {
		parse = req.parseResponses
	}
	if err == nil && r.Method == http.MethodPost {
		err = parse()
	}
	s.mu.Lock()
	s.requests = append(s.requests, req)
	number, workspace := len(s.requests), s.workspace
	s.mu.Unlock()

	counting := req.Path == "/v1/messages/count_tokens"
	posting := r.Method == http.MethodPost && (counting || req.Path == "/v1/messages")
	listing := r.Method == http.MethodGet && req.Path == "/v1/models"
	switch {
	case r.Method == http.MethodPost && req.Path == responsesPath:
		s.serveResponses(w, req, number, err)
	case listing && r.Header.Get("Authorization") == "Bearer "+s.key:
		writeJSON(w, http.StatusOK, object{"data": []object{}})
	case !listing && !posting:
		writeError(w, http.StatusNotFound, "no such endpoint")
	case r.Header.Get("X-Api-Key") != s.key:
		writeError(w, http.StatusUnauthorized, "invalid x-api-key")
	case workspace != "" && r.Header.Get("Anthropic-Workspace-Id") != workspace:
		writeError(w, http.StatusBadRequest, "anthropic-workspace-id is required for a key that is not scoped to a workspace")
	case listing:
		writeJSON(w, http.StatusOK, object{"data": []object{}})
	case err != nil:
		writeError(w, http.StatusBadRequest, err.Error())
	case counting:
		writeJSON(w, http.StatusOK, object{"input_tokens": len(body) / 4})
	default:
		s.script(req).write(w, req, number)
	}
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

var errorTypes = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
	404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
}

func errorBody(status int, message string) object {
	kind, ok := errorTypes[status]
	if !ok {
		kind = "api_error"
	}
	return object{"type": "error", "error": object{"type": kind, "message": message}}
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, errorBody(status, message))
}
