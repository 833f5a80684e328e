package config

// This file lays a repository's config over the defaults of its organisation.

import (
	"fmt"
	"slices"

	"autonom/evidence/spec/strictyaml"
)

// Defaults are a config file from another repository. The zero value holds none.
type Defaults struct {
	Repo string // as owner/name
	File string
	Text string
}

// Text gives the text of a config file, however it was saved.
func Text(file []byte) string { return string(toUTF8(file)) }

// Paths lists the names that a config may have.
func Paths() []string { return slices.Clone(paths) }

// applyTo stores the defaults in c. What decides whether a run starts goes to fallback too, even if they have a fault.
func (d Defaults) applyTo(c, fallback *Config) error {
	if d.Repo == "" {
		return nil
	}
	name, text := d.Repo+"/"+d.File, []byte(d.Text)
	fallback.salvage(text)
	if len(d.Text) > maxSize {
		return &Error{File: name, Message: errTooLarge.Error()}
	}
	if err := c.decode(text); err != nil {
		return faultIn(name, err)
	}
	return nil
}

var errTooLarge = fmt.Errorf("the file is larger than %d KiB; move long commands into scripts", maxSize>>10)

// faultIn places the first fault of a file.
func faultIn(name string, err error) *Error {
	fault := strictyaml.Faults(err)[0]
	return &Error{File: name, Line: fault.Line, Message: hinted(fault.Message)}
}
