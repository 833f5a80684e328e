package deploy_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"autonom/deploy"
)

type workflow struct {
	Concurrency any
	Jobs        map[string]struct {
		Concurrency any
		Permissions map[string]string
	}
}

func exampleWorkflow(t *testing.T) (w workflow) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(deploy.Workflow), &w); err != nil {
		t.Fatal(err)
	}
	return w
}

// GitHub keeps one waiting member of a group. It cancels the others, which loses their events and leaves a cancelled check.
func TestNoJobCanDisplaceAnother(t *testing.T) {
	if w := exampleWorkflow(t); w.Concurrency != nil || w.Jobs["autonom"].Concurrency != nil {
		t.Errorf("the workflow's concurrency is %v and the job's %v, want none", w.Concurrency, w.Jobs["autonom"].Concurrency)
	}
}

func TestJobHasThePermissionsOfTheApp(t *testing.T) {
	var app struct {
		Permissions map[string]string `json:"default_permissions"`
	}
	if err := json.Unmarshal([]byte(deploy.AppManifest), &app); err != nil {
		t.Fatal(err)
	}
	delete(app.Permissions, "merge_queues")      // It only lets an App hear of them.
	job := map[string]string{"metadata": "read"} // every job has it
	for name, level := range exampleWorkflow(t).Jobs["autonom"].Permissions {
		job[strings.ReplaceAll(name, "-", "_")] = level
	}
	if !maps.Equal(job, app.Permissions) {
		t.Errorf("got %v, want %v", job, app.Permissions)
	}
}
