package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"autonom/app/githubtest"
)

// job runs the Action's last step as a runner would, for the latest event of a kind, on an empty disk.
// With - for its exit code, it only sets the variables; $STEP is the script.
func (s *story) job(args []string) {
	s.await("the events", func() bool { return !s.hub.Delivering() })
	event, payload := args[1], map[string]any{}
	if cron, timed := strings.CutPrefix(event, "schedule="); timed {
		event, payload["schedule"] = "schedule", cron
	} else {
		deliveries := s.hub.Deliveries()
		slices.Reverse(deliveries)
		i := slices.IndexFunc(deliveries, func(d githubtest.Delivery) bool { return d.Event+"."+d.Action == event })
		if i < 0 {
			s.Fatalf("there has been no event %s", event)
		}
		event = deliveries[i].Event
		s.Check(json.Unmarshal(deliveries[i].Payload, &payload))
		delete(payload, "installation")
	}
	dir, err := os.MkdirTemp(s.MkAbs("."), "job-")
	s.Check(err)
	data, err := json.Marshal(payload)
	s.Check(err)
	s.Check(os.WriteFile(dir+"/event.json", data, 0o600))
	s.Check(os.WriteFile(s.MkAbs("summary.md"), nil, 0o600))
	s.Check(os.WriteFile(s.MkAbs("outputs"), nil, 0o600))
	installed, err := exec.LookPath("autonom")
	s.Check(err)
	s.Check(os.MkdirAll(dir+"/autonom-tools/bin", 0o700))
	s.Check(os.Symlink(installed, dir+"/autonom-tools/bin/autonom"))
	step, err := filepath.Abs("../../deploy/action/run")
	s.Check(err)
	builder := builderPrelude + s.ReadFile("builder.sh")
	if s.Getenv("ANTHROPIC_API_KEY") == "" {
		builder = ""
	}
	for name, value := range map[string]string{
		"GITHUB_TOKEN": s.hub.JobToken(s.repo), "GITHUB_API_URL": s.hub.URL, "GITHUB_REPOSITORY": s.repo.FullName,
		"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": dir + "/event.json", "GITHUB_STEP_SUMMARY": s.MkAbs("summary.md"),
		"GITHUB_OUTPUT": s.MkAbs("outputs"), "RUNNER_TEMP": dir, "STEP": step, "AUTONOM_MODE": "work", "AUTONOM_FAIL_ON_REVIEW": "false",
		"AUTONOM_DATA_DIR": "", "AUTONOM_GITHUB_URL": "", "AUTONOM_BUILDER_CMD": builder,
	} {
		s.Setenv(name, value)
	}
	if args[0] != "-" {
		exits(s.TestScript, false, slices.Concat([]string{args[0], "env"}, args[2:], []string{step}))
	}
}
