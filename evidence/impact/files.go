package impact

import (
	"path"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

func anyOf(patterns ...string) *lazy.Regexp {
	return lazy.Compile(`(?:^|/)(?:` + strings.Join(patterns, "|") + `)$`)
}

// These match paths in lower case.
var (
	// schemaFile shapes a database, as a migration does, but is meant to be edited.
	schemaFile = anyOf(
		`(\w+[_-])?(migrations?|migrate|schema[_-]changes)/.*\.(sql|cql|ddl|surql)|(db/changelog|liquibase|flyway)/.+`,
		`[^/]+\.down\.sql|r__[^/]+\.sql|(schema|structure)\.sql|db/schema\.rb|[^/]+\.prisma`,
	)
	deploymentFile = anyOf(
		`([^/]+\.)?(docker|container)file([.-][^/]+)?|\.dockerignore|(docker-)?compose([.-][^/]+)?\.ya?ml|procfile|jenkinsfile|caddyfile|nginx[^/]*\.conf`,
		`[^/]+\.(tf|tfvars|bicep|nomad|service|timer)|(chart|kustomization|skaffold|helmfile|serverless|render|cloudbuild|pulumi[^/]*|\.?goreleaser|\.gitlab-ci|azure-pipelines|\.travis)\.ya?ml`,
		`(fly|netlify|wrangler|railway)\.(toml|jsonc?)|(vercel|cdk)\.json|\.github/(workflows|actions)/.+|\.(circleci|buildkite)/.+`,
	)
	// deploymentDir holds manifests and scripts, unless it is a package of the product's.
	deploymentDir = anyOf(`(deploy(ments?)?|k8s|kubernetes|helm|terraform|ansible|infra)/.+|charts/.+\.(ya?ml|tpl)|deploy[^/]*\.sh`)
	configFile    = anyOf(
		`\.env(\.[^/]+)?|[^/]+\.(env|ini|cfg|conf|properties|toml)|\.github/autonom\.yml`,
		`([^/]+[._-])?(config|configuration|settings|appsettings|application)([._-][^/]+)?\.(ya?ml|json[c5]?|xml|hcl)`,
		`\.?(configs?|conf|settings|etc)/.+\.(ya?ml|json[c5]?|xml|hcl)`,
		`[^/]+\.config\.[cm]?[jt]s|settings\.py|settings/(base|prod(uction)?|staging|dev(elopment)?|local)\.py`,
	)
)

// isSource reports whether a file holds the product's own code, in any language.
func isSource(f evidence.FileChange) bool {
	return lang.Source(f.Path) && !isTestSide(f) && !lang.Vendored(f.Path)
}

// isTestSide goes by the guards' word, and by the file's name where that leaves no doubt.
func isTestSide(f evidence.FileChange) bool {
	role, doubtful := lang.Convention(f.Path)
	return f.TestSide || role != lang.Product && !doubtful
}

// noteOperations lists the files that act on a running system. Only their paths tell.
func noteOperations(out *evidence.Impact) {
	for _, f := range out.Files {
		name := strings.ToLower(f.Path)
		switch code := lang.Source(name) && path.Ext(name) != ".sh"; {
		case lang.Document(name), path.Ext(name) == ".txt", lang.Vendored(name), isTestSide(f) && lang.RoleOf(f.Path) != lang.Runner:
		case lang.Migration(name), schemaFile.MatchString(name):
			out.Migrations = append(out.Migrations, f.Path)
		case !code && (deploymentFile.MatchString(name) || deploymentDir.MatchString(name)):
			out.Deployment = append(out.Deployment, f.Path)
		case configFile.MatchString(name):
			out.Config = append(out.Config, f.Path)
		}
	}
}
