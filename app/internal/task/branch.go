package task

// This file names a task's branch, and finds the task again from that name.

import (
	"fmt"
	"hash/crc32"
	"strconv"

	"autonom/evidence/lazy"
)

// Branch is the usual name of the task's branch.
func (r *Request) Branch() string { return "autonom/" + r.branchEnd() }

// FlatBranch is its name in a repository that has a branch called autonom, beside which git cannot hold autonom/….
func (r *Request) FlatBranch() string { return "autonom-" + r.branchEnd() }

func (r *Request) branchEnd() string {
	if r.Kind.HasSource() {
		return fmt.Sprintf("%s-%d", r.Kind, r.Issue.Number)
	}
	return r.Name
}

var ownBranch = lazy.Compile(`^autonom[/-](?:(?:issue|bump)-([1-9]\d{0,8})|((?:schedule|ci)-[\w-]+))$`)

// KeyOfBranch gives the key of the task that one of autonom's branches belongs to, or 0.
func KeyOfBranch(branch string) int {
	m := ownBranch.FindStringSubmatch(branch)
	if m == nil {
		return 0
	}
	if name := m[2]; name != "" {
		return keyOfName(name)
	}
	number, _ := strconv.Atoi(m[1]) // The pattern has checked it.
	return number
}

// keyOfName gives a number that no issue can have.
func keyOfName(name string) int { return -1 - int(crc32.ChecksumIEEE([]byte(name))>>1) }
