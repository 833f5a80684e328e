package node

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

// hostSettings are what the host's own npm says.
type hostSettings struct {
	versions   string // of Node, and the platform
	registries string // for download.cjs; empty until something may be downloaded
}

// defaultRegistry is the name under which the proxy serves the registry of packages without a scope.
const defaultRegistry = "npm"

var errNoNpm = &check.Fault{What: "This repository needs npm, and there is no working `npm` on the host's PATH.", Next: "Install npm where autonom runs."}

// setUp makes npm usable, once.
func (n *Node) setUp(ctx context.Context) error {
	if n.host != nil {
		return nil
	}
	versions, err := exec.CommandContext(ctx, "node", "--version").Output()
	if err != nil || !n.ws.Use(ctx, "npm", "npx") {
		return cmp.Or[error](ctx.Err(), errNoNpm)
	}
	n.host = &hostSettings{versions: string(versions) + runtime.GOARCH}
	// The registry is for a builder that may download.
	n.ws.Setenv("npm_config_registry="+workspace.RegistryURL(defaultRegistry)+"/", "npm_config_replace_registry_host=always", "npm_config_cache="+workspace.Cache+"/npm",
		"npm_config_update_notifier=false", "npm_config_audit=false", "npm_config_fund=false", "npm_config_fetch_retries=0")
	n.ws.BeforeBuilderDownloads(n.serveRegistries)
	return nil
}

// serveRegistries serves the host's registries, once. Their credentials stay in the proxy.
// npm is slow to name them, and a run whose packages are installed has no need to ask.
func (n *Node) serveRegistries(ctx context.Context) error {
	if n.host.registries != "" {
		return nil
	}
	cmd := exec.CommandContext(ctx, "npm", "config", "list", "--json", "--global", "--no-update-notifier", "--logs-max=0")
	cmd.Dir = "/" // where no project has a say
	var listed map[string]any
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &listed) != nil {
		return cmp.Or[error](ctx.Err(), errNoNpm)
	}
	settings := hostConfig(listed)

	type route struct {
		URL  string `json:"url"`
		Path string `json:"path"`
	}
	routes := map[string]route{}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		scope, scoped := strings.CutSuffix(key, ":registry")
		address, err := url.Parse(settings[key])
		name := fmt.Sprint("npm-", len(routes))
		if key == "registry" {
			scope, name = "", defaultRegistry
		} else if !scoped || !strings.HasPrefix(scope, "@") {
			continue
		}
		if err != nil {
			return &check.Fault{What: fmt.Sprintf("The host's npm setting `%s` is not a URL.", key), Next: "Correct it with `npm config set`."}
		}
		source := proxy.Source{URL: settings[key], Authorization: authorization(settings, address)}
		routes[scope] = route{n.ws.Serve(proxy.Registry{Name: name, Sources: []proxy.Source{source}}), strings.TrimSuffix(address.EscapedPath(), "/")}
	}
	encoded, _ := json.Marshal(routes) // strings cannot fail
	n.host.registries = string(encoded)
	return nil
}

var variable = regexp.MustCompile(`\$\{([^${}?]+)\??\}`)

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
		if key, value = strings.TrimSpace(key), strings.TrimSpace(value); !ok || strings.IndexAny(key, ";#") == 0 {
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
