package jvm

import (
	"context"
	"encoding/base64"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

// askRepositories makes each program name its public repositories.
var askRepositories = map[string]string{
	"mvn": `echo '<settings/>' >s.xml && mvn --offline --batch-mode --quiet --settings s.xml -Dmaven.repo.local=r a:b:1:c`,
	"gradle": `echo '[repositories.mavenCentral(), repositories.gradlePluginPortal()].each { println "repository (${it.url})" }' >build.gradle &&
touch settings.gradle && GRADLE_USER_HOME=$PWD/home gradle --offline --no-daemon --quiet help`,
}

// serve serves Maven Central, or its mirror in the host's settings, once. Credentials stay in the proxy.
func (j *JVM) serve(ctx context.Context, k kit) error {
	if j.registry.Name != "" {
		return nil
	}
	var settings struct {
		Mirrors []struct {
			ID  string `xml:"id"`
			Of  string `xml:"mirrorOf"`
			URL string `xml:"url"`
		} `xml:"mirrors>mirror"`
		Servers []struct {
			ID       string `xml:"id"`
			User     string `xml:"username"`
			Password string `xml:"password"`
		} `xml:"servers>server"`
	}
	home, _ := os.UserHomeDir() // without one there are no settings
	text, _ := os.ReadFile(filepath.Join(home, ".m2/settings.xml"))
	_ = xml.Unmarshal(text, &settings)
	expand := func(text string) string {
		return envReference.ReplaceAllStringFunc(text, func(use string) string { return os.Getenv(envReference.FindStringSubmatch(use)[1]) })
	}
	var source proxy.Source
	for _, mirror := range slices.Backward(settings.Mirrors) {
		if !mirrorsCentral.MatchString(mirror.Of) {
			continue
		}
		source = proxy.Source{URL: expand(strings.TrimSpace(mirror.URL))}
		for _, server := range settings.Servers {
			if server.ID == mirror.ID {
				source.Authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(expand(server.User+":"+server.Password)))
			}
		}
	}
	sources := []proxy.Source{source}
	if source.URL == "" {
		ask := workspace.Command{Shell: askRepositories[k.program], Path: k.path, Env: []string{"JAVA_HOME=" + k.javaHome}}
		public, err := check.BuiltIn(ctx, j.ws, k.program, ask, publicAddress)
		if err != nil {
			return err
		}
		sources = nil
		for _, address := range slices.Compact(public) {
			sources = append(sources, proxy.Source{URL: address})
		}
	}
	j.registry = proxy.Registry{Name: "maven", Protocol: proxy.Maven, Sources: sources}
	j.ws.Serve(j.registry)
	return nil
}

var (
	publicAddress  = lazy.Compile(`(?:central|repository) \((https://[^\s)]*[^\s)/])/?\)`)
	envReference   = lazy.Compile(`\$\{env\.(\w+)\}`)
	mirrorsCentral = lazy.Compile(`(^|,)\s*(\*|external:\*|central)\s*(,|$)`)
)
