package builder

import (
	_ "embed"

	"autonom/loop/internal/toolchain"
)

//go:embed codex.sh
var codexShell string

// Command is the operator's own shell command.
func Command(shell string) *Builder {
	return &Builder{
		Name: "command", Anthropic: true, OpenAI: true,
		shell: shell, programs: append(toolchain.Programs(shell), toolchain.Files(shell)...),
	}
}

// Claude is Claude Code.
//
// Its permission prompts are off because the sandbox is the boundary. The flags
// from --bare on keep the repository's hooks, MCP servers, skills and settings out.
func Claude() *Builder {
	return &Builder{
		Name: "claude", Anthropic: true, programs: []string{"claude"}, metered: true, streams: true,
		shell: `exec claude -p --no-session-persistence --dangerously-skip-permissions --tools Bash,Read,Edit ` +
			`--bare --setting-sources "" --strict-mcp-config --disable-slash-commands --output-format stream-json --verbose ` +
			`${AUTONOM_MODEL:+"--model=$AUTONOM_MODEL"} <"$AUTONOM_PROMPT"`,
		env: []string{
			"CLAUDE_CODE_MAX_RETRIES=3", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1",
		},
	}
}

// Codex is OpenAI's Codex, as codex.sh sets it up.
func Codex() *Builder {
	return &Builder{Name: "codex", OpenAI: true, programs: []string{"codex"}, metered: true, shell: codexShell}
}
