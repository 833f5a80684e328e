package builder

// This file turns Claude Code's stream of events into lines that a person can follow.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"autonom/evidence/report"
)

// maxToolLine bounds, in bytes, what is shown of one use of a tool.
const maxToolLine = 400

// A narrator writes what the agent says and which tools it uses. It passes on any line that is no event.
type narrator struct {
	to io.Writer
	// said is the agent's last message.
	said string
}

type event struct {
	Type    string
	Result  string
	Errors  []string
	IsError bool `json:"is_error"`
	Message struct {
		Content []struct {
			Type, Text, Name string
			Input            struct {
				Command  string
				FilePath string `json:"file_path"`
			}
		}
	}
}

func (n *narrator) line(line []byte) {
	if !bytes.HasPrefix(line, []byte(`{"`)) {
		fmt.Fprintf(n.to, "%s\n", line)
		return
	}
	var e event
	_ = json.Unmarshal(line, &e) // What fits is filled in. A line that was cut for its length is a tool's result.
	switch e.Type {
	case "assistant":
		n.turn(e)
	case "result":
		for _, text := range append(e.Errors, e.Result) {
			if text != "" && text != n.said {
				fmt.Fprintln(n.to, text)
			}
		}
		n.said = e.Result
		if e.IsError {
			n.said = ""
		}
	}
}

func (n *narrator) turn(e event) {
	for _, part := range e.Message.Content {
		switch part.Type {
		case "text":
			n.said = part.Text
			fmt.Fprintln(n.to, part.Text)
		case "tool_use":
			first, _, _ := strings.Cut(cmp.Or(part.Input.Command, part.Input.FilePath), "\n")
			fmt.Fprintf(n.to, "%s: %s\n", part.Name, report.Clip(first, maxToolLine))
		}
	}
}
