// Package templates embeds the text that autonom fills in, one directory to a purpose.
package templates

import "embed"

// FS holds every template, under names such as "card/spec.tmpl".
//
//go:embed */*.tmpl
var FS embed.FS
