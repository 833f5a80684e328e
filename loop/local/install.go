package local

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/text/encoding/unicode"

	"autonom/loop"
)

// The events of a coding agent at which the hook runs.
const (
	PromptEvent = "UserPromptSubmit"
	StopEvent   = "Stop"
)

// hookArguments follow the program's name. Exit code 2 would send an agent back, so no error may end in it.
const hookArguments = " hook run || exit 1"

// hookSeconds are the agent's limits on the hook. A run's own limit, 30 minutes by default, should come first.
var hookSeconds = map[string]int{PromptEvent: 60, StopEvent: 3600}

// InstallHook makes an agent's settings, a JSON file inside top, call program as their hook. program is a word of the shell.
// All other settings stay, in their order. It reports whether the file had to change.
func InstallHook(top, name, program string) (changed bool, err error) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return false, err
	}
	defer root.Close()
	saved, err := root.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	before, err := unicode.UTF8BOM.NewDecoder().Bytes(saved)
	if err != nil {
		return false, err
	}
	after, err := withHook(before, program+hookArguments)
	if err != nil {
		return false, fmt.Errorf("%w: %s was left as it is, since it is not in the form of an agent's settings: %w", loop.ErrSettings, filepath.Join(top, name), err)
	}
	if bytes.Equal(before, after) {
		return false, nil
	}
	var tidy bytes.Buffer
	if err := json.Indent(&tidy, bytes.TrimSpace(after), "", "  "); err != nil {
		return false, err
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return false, err
	}
	return true, root.WriteFile(name, append(tidy.Bytes(), '\n'), 0o644)
}

// withHook adds command to each event, or puts it in the place of an earlier form of it.
func withHook(settings []byte, command string) (_ []byte, err error) {
	if len(bytes.TrimSpace(settings)) == 0 {
		settings = []byte("{}")
	}
	var form struct{ Hooks map[string][]any }
	if err := json.Unmarshal(settings, &form); err != nil {
		return nil, err
	}
	for _, event := range []string{PromptEvent, StopEvent} {
		if path := findHook(settings, event); path != "" {
			settings, err = sjson.SetBytes(settings, path, command)
		} else {
			hook := map[string]any{"type": "command", "command": command, "timeout": hookSeconds[event]}
			settings, err = sjson.SetBytes(settings, "hooks."+event+".-1", map[string]any{"hooks": []any{hook}})
		}
		if err != nil {
			return nil, err
		}
	}
	return settings, nil
}

// findHook gives the path of our command among an event's hooks, or "".
func findHook(settings []byte, event string) string {
	for i, group := range gjson.GetBytes(settings, "hooks."+event).Array() {
		for j, hook := range group.Get("hooks").Array() {
			if strings.HasSuffix(hook.Get("command").String(), hookArguments) {
				return fmt.Sprintf("hooks.%s.%d.hooks.%d.command", event, i, j)
			}
		}
	}
	return ""
}
