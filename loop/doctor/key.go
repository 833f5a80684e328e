package doctor

import (
	"context"
	"net/http"

	"autonom/loop/internal/builder"
	"autonom/loop/internal/proxy"
)

// tryKeys tries each key that the builder can spend, with a call that is free.
func (d *doctor) tryKeys(ctx context.Context, agent *builder.Builder) {
	anthropic, openAI := d.opts.ModelServices()
	if agent.Anthropic && anthropic.Key != "" {
		status, fault := proxy.TryAnthropic(ctx, anthropic)
		d.tell(keyTrial("ANTHROPIC", status, fault))
	}
	if agent.OpenAI && openAI.Key != "" {
		status, fault := proxy.TryOpenAI(ctx, openAI)
		d.tell(keyTrial("OPENAI", status, fault))
	}
}

func keyTrial(service string, status int, fault *proxy.Fault) Diagnosis {
	key := service + "_API_KEY"
	if fault == nil {
		return Diagnosis{Subject: "builder key", Health: Healthy, What: "the model service accepts " + key + "; the call was free"}
	}
	found := Diagnosis{Subject: "builder key", Health: Failure, What: key + " does not work: " + fault.Message}
	found.Fix = "Check " + key + ", " + service + "_BASE_URL and the network."
	// A gateway may have no list of models, and a restricted key may not be allowed to read it.
	undecided := status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusForbidden
	switch {
	case fault.OfRequest && service == "ANTHROPIC":
		found.Fix = "If the key is not scoped to one workspace, set ANTHROPIC_WORKSPACE_ID. Otherwise: " + found.Fix
	case undecided, status != 0 && !fault.Permanent && !fault.OfRequest:
		found.Health, found.What = Warning, key+" could not be tried: "+fault.Message
	}
	return found
}
