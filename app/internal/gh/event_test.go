package gh

import (
	"testing"

	"autonom/app/internal/task"
)

func TestPushIsReadThoughItsRepositoryHasOtherTypes(t *testing.T) {
	const push = `{"ref": "refs/heads/main", "installation": {"id": 2}, "commits": [{"modified": [".github/autonom.yml"]}], "repository":
		{"id": 1, "name": "shop", "owner": {"name": "acme"}, "default_branch": "main", "organization": "acme", "pushed_at": 1557933657}}`
	event, err := ParseEvent("push", []byte(push))
	if err != nil || event == nil || event.Action != task.ConfigChanged || event.Repo.String() != "acme/shop" {
		t.Errorf("got %+v, %v", event, err)
	}
	if _, err := ParseEvent("push", []byte(`{"ref": 1}`)); err == nil {
		t.Error("a payload that cannot be read was dropped in silence")
	}
}
