package redact

import (
	"strings"

	"autonom/evidence/lazy"
)

// A shape is the look of one kind of credential.
type shape struct {
	kind string
	// hint is lower-case text without which the pattern cannot match. It saves most scans.
	hint string
	// pattern's first group is the secret.
	pattern *lazy.Regexp
	// sure is given the secret and the whole match, and reports whether it may block a change.
	sure func(secret, match string) bool
}

// edge is the start of a word, also after an escape such as \n, %3D or a terminal colour.
const edge = `(?:\b|_|\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]*m)`

var shapes = []shape{
	{"GitHub token", "gh", lazy.Compile(`(gh[pousr]_[A-Za-z0-9]{30,})`), random},
	{"GitHub token", "ghs_", lazy.Compile(`(ghs_[0-9]+_[\w.-]{20,}[\w-])`), random},
	{"GitHub token", "github_pat_", lazy.Compile(`(github_pat_[A-Za-z0-9]{20,}_\w{20,})`), random},
	{"GitLab token", "glpat-", lazy.Compile(`(glpat-[\w-]{20,})`), random},
	{"model key", "sk-", lazy.Compile(edge + `(sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|sk-[A-Za-z0-9]{32,})`), random},
	{"AWS access key", "ia", lazy.Compile(edge + `((?:AKIA|ASIA)[A-Z0-9]{16})\b`), varied},
	{"AWS secret key", "secret", lazy.Compile(`(?i)(?:aws_?secret_?(?:access_?)?key|secret_?access_?key|aws_session_token)[\\"' \t]*[:=]+[\\"' \t]*([A-Za-z0-9/+]{40,}=*)`), random},
	{"Slack token", "x", lazy.Compile(`(x(?:ox[abeprs]|app)-[0-9]+-[A-Za-z0-9-]{10,})`), random},
	{"Slack webhook", "hooks.slack", lazy.Compile(`hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{30,})`), random},
	{"npm token", "npm_", lazy.Compile(`(npm_[A-Za-z0-9]{36,})`), random},
	{"PyPI token", "pypi-", lazy.Compile(`(pypi-AgE[\w-]{50,})`), random},
	{"Stripe key", "k_live_", lazy.Compile(edge + `([sr]k_live_[A-Za-z0-9]{20,})`), random},
	{"Stripe test key", "k_test_", lazy.Compile(edge + `([sr]k_test_[A-Za-z0-9]{20,})`), never},
	{"Stripe webhook secret", "whsec_", lazy.Compile(`(whsec_[A-Za-z0-9]{30,})`), random},
	{"Google API key", "aiza", lazy.Compile(edge + `(AIza[\w-]{35})(?:[^\w+/=-]|$)`), random},
	{"Google OAuth secret", "gocspx-", lazy.Compile(`(GOCSPX-[\w-]{24,})`), random},
	{"Google OAuth token", "ya29.", lazy.Compile(`(ya29\.[\w.-]{30,}[\w-])`), random},
	{"JSON web token", ".eyj", lazy.Compile(`(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,})`), never},
	{"password in a URL", "://", lazy.Compile(`://[^\s:/?#@"'<>\[]*:([^\s/?#"'<>` + "`" + `]+)@[\w.\[\]:-]+`), realLogin},
	{"Authorization header", "authorization", lazy.Compile(`(?i)authorization[\\"'\]]*[ \t]*[:=,][ \t\\"'\[]*(?:bearer|basic|token)[ \t]+([\w.~+/-]{16,}=*|(?-i:[\w.~+/-]{2,}[0-9A-Z][\w.~+/-]*=*))`), never},
	{"API key header", "api-key", lazy.Compile(`(?i)api-key[\\"']*:[ \t\\"'\[]*([\w+/-]{24,}=*)`), never},
}

func shapeSpans(s string) []span {
	lower := strings.ToLower(s)
	spans := keySpans(s)
	for _, sh := range shapes {
		if !strings.Contains(lower, sh.hint) {
			continue
		}
		for _, m := range sh.pattern.FindAllStringSubmatchIndex(s, -1) {
			if secret := s[m[2]:m[3]]; !variable.MatchString(secret) {
				spans = append(spans, span{start: m[2], end: m[3], kind: sh.kind, sure: sh.sure(secret, s[m[0]:m[1]])})
			}
		}
	}
	return spans
}

var (
	// variable is code that stands for a secret: $NAME, ${NAME}, {name}, {{ .Name }}, %s or stars.
	variable    = lazy.Compile(`^(?:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$?\{.*\}|\$\(.*\)|%[svq]|%\(\w+\)s|%\w+%|\*+)$`)
	placeholder = lazy.Compile(`(?i)example|placeholder|changeme|redacted|dummy|sample|your[_-]|[_-]fake|fake[_-]|xxxxx|xxxx$|000000|12345678|abcdefg`)
	localHost   = lazy.Compile(`(?i)@(?:[\w-]+|127\.[\d.]+|0\.0\.0\.0|\[::1\]|(?:.*\.)?(?:example\.\w+|example|test|invalid|local|localhost))(?::\d*)?$`)
	plainWord   = lazy.Compile(`(?i)passw|secret|token`)
)

func never(string, string) bool { return false }

// varied rules out placeholders and a few characters repeated.
func varied(secret, _ string) bool {
	distinct := map[rune]bool{}
	for _, c := range secret[len(secret)/3:] { // past the prefix
		distinct[c] = true
	}
	return len(distinct) >= 5 && !placeholder.MatchString(secret)
}

// random also rules out words: a generated secret mixes at least two of digits and the two cases.
func random(secret, match string) bool {
	classes := 0
	for _, class := range []string{"0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"} {
		if strings.ContainsAny(secret[len(secret)/3:], class) {
			classes++
		}
	}
	return classes >= 2 && varied(secret, match)
}

func realLogin(password, match string) bool {
	return len(password) >= minSecret && random(password, match) && !plainWord.MatchString(password) && !localHost.MatchString(match)
}
