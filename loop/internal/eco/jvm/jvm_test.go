package jvm_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/eco/generic"
	"autonom/loop/internal/eco/jvm"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

const parent = "<groupId>shop</groupId><artifactId>parent</artifactId><version>1</version>"

func TestMavenRunsOnWhatTheMirrorGaveBeforehand(t *testing.T) {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "secret" || r.URL.Path != "/shop/parent/1/parent-1.pom" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, "<project><modelVersion>4.0.0</modelVersion>"+parent+"<packaging>pom</packaging></project>")
	}))
	defer mirror.Close()
	home := t.TempDir()
	checktest.Files{".m2/settings.xml": `<settings><mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf><url>` + mirror.URL + `</url></mirror></mirrors>
<servers><server><id>ours</id><username>user</username><password>${env.MIRROR_PASSWORD}</password></server></servers></settings>`}.Write(t, home)
	t.Setenv("HOME", home)
	t.Setenv("MIRROR_PASSWORD", "secret")

	repo := checktest.NewRepo(t, checktest.Files{"pom.xml": "<project><modelVersion>4.0.0</modelVersion><parent>" + parent + "</parent><artifactId>cart</artifactId></project>"})
	commit, ws := repo.Commit("true"), repo.Workspace(sandbox.Options{})
	r := checktest.NewRunner(ws, jvm.New(ws, pin.New(ws)))
	r.Config.Checks = []config.Check{{Name: "valid", Run: "./mvnw validate && sh mvnw --version"}}
	if _, err := r.Load(t.Context(), commit, repo.Tree(commit)); err != nil {
		t.Fatalf("%#v", err)
	}
	mirror.Close()
	if res, err := r.Run(t.Context(), r.Config.Checks[0], check.Selection{}); err != nil || !res.OK() {
		t.Errorf("got %v and\n%s", err, res.Log)
	}
}

func TestGradleRunsOnlyTheChosenClassOnWhatItRehearsed(t *testing.T) {
	class := func(name string) string {
		return "package shop; public class " + name + " { @org.junit.Test public void holds() {} }"
	}
	repo := checktest.NewRepo(t, checktest.Files{
		"settings.gradle":                          "include 'cart', 'till'",
		"gradle.properties":                        "org.gradle.configuration-cache=true",
		"build.gradle":                             "subprojects { apply plugin: 'java'; repositories { mavenCentral() }; dependencies { testImplementation 'junit:junit:4.13.2' } }",
		"cart/src/test/java/shop/AddTest.java":     class("AddTest"),
		"cart/src/test/java/shop/RemoveTest.java":  class("RemoveTest"),
		"till/src/test/java/shop/ReceiptTest.java": class("ReceiptTest"),
	})
	commit, ws := repo.Commit("true"), repo.Workspace(sandbox.Options{})
	r := checktest.NewRunner(ws, jvm.New(ws, pin.New(ws)), generic.Generic{})
	r.Config.Checks = []config.Check{{Name: "test", Run: "./gradlew test"}}
	if _, err := r.Load(t.Context(), commit, repo.Tree(commit)); err != nil {
		t.Fatalf("%#v", err)
	}
	res, err := r.Run(t.Context(), r.Config.Checks[0], check.Selection{Only: []report.ID{{Suite: "cart/shop.RemoveTest", Name: "holds"}}})
	if ran := res.Report.IDs(); err != nil || !res.Green() || len(ran) != 1 || ran[0].Suite != "cart/shop.RemoveTest" {
		t.Errorf("got %v, %v and\n%s", err, ran, res.Log)
	}
}

func TestMavenGoesOnWithoutAModuleThatLacksAnArtifact(t *testing.T) {
	module := func(name, needs string) string {
		if needs != "" {
			needs = "<dependencies><dependency>" + needs + "</dependency></dependencies>"
		}
		return "<project><modelVersion>4.0.0</modelVersion><parent>" + parent + "</parent><artifactId>shop-" + name + "</artifactId>" + needs + "</project>"
	}
	repo := checktest.NewRepo(t, checktest.Files{
		"pom.xml": "<project><modelVersion>4.0.0</modelVersion>" + parent + "<packaging>pom</packaging>" +
			"<modules><module>cart</module><module>till</module></modules></project>",
		"cart/pom.xml": module("cart", ""),
		"till/pom.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>` +
			module("till", "<groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><classifier>absent</classifier>"),
	})
	commit, ws := repo.Commit("true"), repo.Workspace(sandbox.Options{})
	r := checktest.NewRunner(ws, jvm.New(ws, pin.New(ws)))
	env, err := r.Load(t.Context(), commit, repo.Tree(commit))
	if err != nil || !strings.Contains(strings.Join(env.Gaps, ""), "`till` was left out") {
		t.Fatalf("got %+v, %#v", env, err)
	}
	test := config.Check{Name: "test", Run: "mvn --fail-at-end test"}
	if res, err := r.Run(t.Context(), test, check.Selection{}); err != nil || !res.OK() || !strings.Contains(res.Log, "shop-cart") {
		t.Errorf("got %v and\n%s", err, res.Log)
	}
}
