package node

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

// The names under which the proxy serves the host's registries. See proxy.Registry.
const (
	ownRegistry      = "npm"
	verbatimRegistry = "npm-verbatim"
	trimmedRegistry  = "npm-trimmed"
)

var errNoNpm = &check.Fault{What: "This repository needs npm, and there is no working `npm` on the host's PATH.", Next: "Install npm where autonom runs."}

// setUp makes the host's npm usable, once.
func (n *Node) setUp(ctx context.Context) error {
	if n.ready {
		return nil
	}
	if !n.ws.Use(ctx, "node", "npm", "npx") {
		return cmp.Or[error](ctx.Err(), errNoNpm)
	}
	n.ready = true
	// The registry is for a builder that may download.
	n.ws.Setenv("npm_config_registry="+workspace.RegistryURL(verbatimRegistry)+"/", "npm_config_replace_registry_host=always",
		"npm_config_cache="+workspace.Cache+"/npm",
		"npm_config_update_notifier=false", "npm_config_audit=false", "npm_config_fund=false", "npm_config_fetch_retries=0")
	n.ws.BeforeBuilderDownloads(n.serveRegistries)
	return nil
}

// download is a command that may install packages. It runs in dir.
func (n *Node) download(ctx context.Context, shell, dir string) (workspace.Command, error) {
	return workspace.Command{
		Stage: workspace.Install, Shell: shell, Dir: dir, Programs: []string{"make", "c++", "python3"},
		Env: []string{
			"npm_config_registry=" + workspace.RegistryURL(ownRegistry) + "/", "npm_config_replace_registry_host=never",
			"npm_config_fetch_retries=2", "npm_config_fetch_retry_mintimeout=500", "npm_config_fetch_retry_factor=3",
			"npm_config_dangerously_allow_all_scripts=true", "npm_config_loglevel=error",
			"AUTONOM_ROOT=" + workspace.Root, "HOME=" + workspace.Cache,
			// These would each try to download a browser.
			"PUPPETEER_SKIP_DOWNLOAD=1", "PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD=1", "CYPRESS_INSTALL_BINARY=0",
		},
	}, n.serveRegistries(ctx)
}

// registrySettings lead the manager to one of the proxy's registries.
func (m *manager) registrySettings(registry string) []string {
	address := workspace.RegistryURL(registry) + "/"
	switch m {
	case berry:
		return []string{"YARN_NPM_REGISTRY_SERVER=" + strings.TrimSuffix(address, "/")}
	case yarn:
		return []string{"YARN_REGISTRY=" + address, "npm_config_registry=" + address}
	}
	return []string{"npm_config_registry=" + address, "pnpm_config_registry=" + address, "BUN_CONFIG_REGISTRY=" + address}
}

// serveRegistries serves the host's registries, once. Their credentials stay in the proxy.
// npm is slow to name them, and a run whose packages are installed has no need to ask.
func (n *Node) serveRegistries(ctx context.Context) error {
	if n.registry.Name != "" {
		return nil
	}
	cmd := exec.CommandContext(ctx, "npm", "config", "list", "--json", "--global", "--no-update-notifier", "--logs-max=0")
	cmd.Dir = "/" // where no project has a say
	var listed map[string]any
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &listed) != nil {
		return cmp.Or[error](ctx.Err(), errNoNpm)
	}
	settings := hostConfig(listed)

	registry := proxy.Registry{Name: ownRegistry, Protocol: proxy.NPM, Scopes: map[string]proxy.Source{}}
	for key, value := range settings {
		scope, scoped := strings.CutSuffix(key, ":registry")
		if key != "registry" && (!scoped || !strings.HasPrefix(scope, "@")) {
			continue
		}
		address, err := url.Parse(value)
		if err != nil {
			return &check.Fault{What: fmt.Sprintf("The host's npm setting `%s` is not a URL.", key), Next: "Correct it with `npm config set`."}
		}
		source := proxy.Source{URL: value, Authorization: authorization(settings, address)}
		if scoped {
			registry.Scopes[scope] = source
		} else {
			registry.Sources = []proxy.Source{source}
		}
	}
	n.registry = registry
	n.ws.Serve(registry)
	verbatim, trimmed := registry, registry
	verbatim.Name, verbatim.Verbatim = verbatimRegistry, true
	trimmed.Name, trimmed.Trimmed = trimmedRegistry, true
	n.ws.Serve(verbatim)
	n.ws.Serve(trimmed)
	return nil
}

var variable = lazy.Compile(`\$\{([^${}?]+)\??\}`)

// hostConfig adds the credentials, which npm does not list, to the settings that it does.
func hostConfig(listed map[string]any) map[string]string {
	settings := map[string]string{}
	for key, value := range listed {
		if text, ok := value.(string); ok {
			settings[key] = text
		}
	}
	expand := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(use string) string { return os.Getenv(variable.FindStringSubmatch(use)[1]) })
	}
	for _, file := range []string{settings["globalconfig"], settings["userconfig"]} {
		data, _ := os.ReadFile(file) // either may be missing
		for key, value := range parseNpmrc(string(data)) {
			settings[expand(key)] = expand(value)
		}
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if key, ok := strings.CutPrefix(strings.ToLower(name), "npm_config_"); ok && value != "" {
			if strings.HasPrefix(key, "//") {
				key = name[len("npm_config_"):]
			}
			settings[key] = value
		}
	}
	return settings
}

// parseNpmrc reads "key = value" lines.
func parseNpmrc(text string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, ok := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if !ok || strings.IndexAny(key, ";#") == 0 {
			continue
		}
		if strings.IndexAny(value, `"'`) != 0 {
			value = value[:strings.IndexAny(value+";", ";#")]
		}
		settings[strings.Trim(key, `"'`)] = strings.Trim(value, `"' `)
	}
	return settings
}

// authorization is the header that npm would send to a registry: the one set for the longest prefix of its address.
func authorization(settings map[string]string, registry *url.URL) string {
	for prefix := "//" + registry.Host + strings.TrimSuffix(registry.Path, "/"); len(prefix) > 1; prefix = prefix[:strings.LastIndex(prefix, "/")] {
		get := func(key string) string { return cmp.Or(settings[prefix+"/:"+key], settings[prefix+":"+key]) }
		password, _ := base64.StdEncoding.DecodeString(get("_password"))
		switch {
		case get("_authToken") != "":
			return "Bearer " + get("_authToken")
		case get("_auth") != "":
			return "Basic " + get("_auth")
		case get("username") != "" && len(password) > 0:
			return "Basic " + base64.StdEncoding.EncodeToString([]byte(get("username")+":"+string(password)))
		}
	}
	return ""
}
