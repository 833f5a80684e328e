package pin

import (
	"context"
	"encoding/json"
	"os/exec"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

var (
	bareVersion = lazy.Compile(`^\d[\d.]*$`)
	caret       = lazy.Compile(`\^(\d)`)
)

// condaChannels asks the host's micromamba where its channels are.
func condaChannels(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "micromamba", "config", "list", "--all", "--json", "channel_alias").Output()
	if err != nil {
		return "", err
	}
	var settings struct {
		Alias string `json:"channel_alias"`
	}
	err = json.Unmarshal(out, &settings)
	return settings.Alias, err
}

// Conda fetches a package of conda-forge with the host's micromamba. It goes into the directory "prefix".
func (c *Chooser) Conda(name string) func(context.Context, string) (workspace.Command, error) {
	return func(ctx context.Context, versions string) (workspace.Command, error) {
		if !c.ws.Use(ctx, "micromamba") {
			return workspace.Command{}, &check.Fault{Next: "With `micromamba` on its PATH, autonom fetches it from conda-forge."}
		}
		if c.condaURL == "" {
			channels, err := condaChannels(ctx)
			if err != nil {
				return workspace.Command{}, &check.Fault{Next: "`micromamba config list` does not give a `channel_alias`: " + err.Error()}
			}
			c.condaURL = c.ws.Serve(proxy.Registry{Name: "conda", Sources: []proxy.Source{{URL: channels}}})
		}
		spec := name + " " + caret.ReplaceAllString(strings.NewReplacer(" || ", "|", ", ", ",", " ", ",", "~", "=").Replace(versions), ">=$1")
		if bareVersion.MatchString(versions) {
			spec = name + "=" + versions
		}
		return workspace.Command{
			Shell: `micromamba create --quiet --yes --no-rc --always-copy --prefix "$PWD/prefix" --relocate-prefix "$AUTONOM_FINAL/prefix" ` +
				`--override-channels --channel "$AUTONOM_CHANNEL" ` + check.Quote(spec),
			Env: []string{"AUTONOM_CHANNEL=" + c.condaURL + "/conda-forge", "MAMBA_ROOT_PREFIX=" + workspace.Cache + "/conda"},
		}, nil
	}
}
