package command

// This file reads the values of the flags that stand for commands in a local run.

import (
	"strings"

	"autonom/evidence"
)

// ReadAnswer reads options, words of one's own, or both.
func ReadAnswer(text string) Command { return answer(strings.TrimSpace(text)) }

// ReadGrant reads NAME or KIND:NAME. Without a kind, the grant has none yet.
func ReadGrant(text string) evidence.Grant {
	first, name, _ := strings.Cut(text, ":")
	if kind := grantKinds[first]; kind != "" && name != "" {
		return evidence.Grant{Kind: kind, Name: name}
	}
	return evidence.Grant{Name: text}
}
