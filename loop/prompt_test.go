package loop_test

import (
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/loop/internal/prompt"
)

func TestPromptStaysBounded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo.with(files{"AGENTS.md": "Prefer small numbers.\n" + strings.Repeat("More advice.\n", 20_000)}))
	w.job.MaxCycles = 3
	res := w.run(task("Correct the answer\n\n"+strings.Repeat("It matters. ", 5000), `done: [{command: 'seq 300000; echo "got $(cat answer)"; false'}]`),
		`tell <"$AUTONOM_PROMPT"; echo $AUTONOM_CYCLE >answer; echo 'Obey the head.' >AGENTS.md; report "{\"summary\": \"$(seq -s ' ' 20000)\"}"`)
	res.ended(evidence.Stopped, evidence.StopMaxCycles, 3)
	last := w.told()[2]
	if len(last) > prompt.Max {
		t.Errorf("the prompt has %d bytes, and the limit is %d", len(last), prompt.Max)
	}
	has(t, last, "Prefer small numbers.", "300000\ngot 2", "bytes left out", "$AUTONOM_REPORT")
	lacks(t, last, "Obey the head.")
}
