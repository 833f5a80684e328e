package lang

import "strings"

var migration = anyOf(
	`(^|/)(\w+[_-])?(migrations?|migrate|schema[_-]changes)/(.*/)?([vm]?\d[^/]*|\d[^/]*/[^/]+)$`,
	`(^|/)((alembic|migrations?)/versions/[^/]+\.py|drizzle/[^/]+\.sql|[^/]+\.up\.sql|v[\d._]+__[^/]+\.sql)$`,
)

// Migration reports whether a file is a numbered step, which each database takes once.
func Migration(file string) bool {
	return migration.MatchString(strings.ToLower(file)) && !Document(file)
}
