package deploy_test

import (
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"autonom/app/server"
)

func TestServicesAllowTheSandboxAndWaitForTheDrain(t *testing.T) {
	const shutdown = server.DefaultDrain + 8*time.Second // suspending the runs takes up to 8 seconds
	read := func(name string) []byte {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var compose struct {
		Services map[string]struct {
			Grace    time.Duration `yaml:"stop_grace_period"`
			Security []string      `yaml:"security_opt"`
		}
	}
	if err := yaml.Unmarshal(read("compose.yml"), &compose); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"serve", "worker"} {
		service := compose.Services[name]
		if service.Grace <= shutdown {
			t.Errorf("Compose kills %s after %s, and a shutdown may take %s", name, service.Grace, shutdown)
		}
		for _, profile := range []string{"seccomp", "apparmor", "systempaths"} {
			if !slices.Contains(service.Security, profile+"=unconfined") {
				t.Errorf("Docker's %s profile would block the sandbox of %s", profile, name)
			}
		}
	}

	unit := read("autonom.service")
	if grace, _ := time.ParseDuration(string(regexp.MustCompile(`(?m)^TimeoutStopSec=(.*)`).FindSubmatch(unit)[1])); grace <= shutdown {
		t.Errorf("systemd kills the server after %s, and a shutdown may take %s", grace, shutdown)
	}
	blocking := regexp.MustCompile(`(?m)^(RestrictNamespaces|ProtectHostname|SystemCallFilter|ProtectKernel(Tunables|Logs)|ProcSubset|MemoryDenyWriteExecute)=`)
	if found := blocking.Find(unit); found != nil {
		t.Errorf("%s would break the sandbox", found)
	}
}
