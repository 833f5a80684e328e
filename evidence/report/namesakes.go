package report

import (
	"slices"
	"strconv"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// namesakes counts the tests that share a name.
type namesakes map[ID]int

// add numbers the second and later tests of one name, so that the loss of one shows.
func (seen namesakes) add(r *Report, id ID, t Test) {
	id = id.clipped()
	_, taken := r.Tests[id]
	if taken && id.Name != "" && !r.Overflow {
		seen[id]++
		id.Name += " #" + strconv.Itoa(seen[id]+1)
	}
	r.Add(id, t)
}

// A junitDocument is what the testcases under one root element share.
type junitDocument struct {
	label string
	// pytest never gives two tests one name, and writes a failed attempt that it retries as if it had passed.
	pytest bool
}

// junitResults holds a run's testcases as they were written. Whether two of
// one name are two tests or two attempts shows only once all are known.
type junitResults struct {
	all      []junitResult
	budget   budget
	overflow bool
}

type junitResult struct {
	Test
	junitKey
}

// A junitKey is the same for all attempts at one test.
type junitKey struct {
	document *junitDocument
	id       ID
	declared int // the line, where the runner gives it
}

// identity matches how Java prints an object among a test's parameters. Its number differs from run to run.
var identity = lazy.Compile(`(\.[A-Z][\w$]*;?@|\[[A-Z]@)[0-9a-f]{4,8}\b`)

func (rs *junitResults) add(document *junitDocument, id ID, t Test) {
	if rs.budget.full(len(rs.all)) {
		rs.overflow = true
		return
	}
	id.Name = identity.ReplaceAllString(id.Name, "${1}…")
	key := junitKey{document, rs.budget.keepID(id), t.Line}
	rs.all = append(rs.all, junitResult{rs.budget.keepTest(t), key})
}

func (rs *junitResults) report(exit int) *Report {
	tests, retrying := foldAttempts(rs.all, true)
	failed := slices.ContainsFunc(tests, func(t junitResult) bool { return t.Status == evidence.Failed })
	if !retrying || exit != 0 && !failed { // the runner has not forgiven these failures
		tests, _ = foldAttempts(rs.all, false)
	}

	home := map[ID]*junitDocument{}
	shared := map[ID]bool{}
	for _, t := range tests {
		if home[t.id] != nil && home[t.id] != t.document {
			shared[t.id] = true
		}
		home[t.id] = t.document
	}
	r, seen := &Report{}, namesakes{}
	for _, t := range tests {
		if shared[t.id] && t.document.label != "" {
			t.id.Suite += " (" + t.document.label + ")"
		}
		seen.add(r, t.id, t.Test)
	}
	r.Overflow = r.Overflow || rs.overflow
	return r
}

// foldAttempts makes one result of the attempts at each test. If failuresAreRetried,
// those are a failed testcase and its later namesakes. The second result is whether that fits:
// a runner that retries does so for every failure.
func foldAttempts(all []junitResult, failuresAreRetried bool) (tests []junitResult, fits bool) {
	retried := map[junitKey]int{} // the index in tests of each test whose namesakes are attempts at it
	triedOnce := map[junitKey]bool{}
	for _, next := range all {
		i, isAttempt := retried[next.junitKey]
		switch {
		case !isAttempt:
			failed := failuresAreRetried && next.Status == evidence.Failed && next.id.Name != ""
			if failed || next.document.pytest {
				retried[next.junitKey] = len(tests)
			}
			if failed {
				triedOnce[next.junitKey] = true
			}
			tests = append(tests, next)
			continue
		case next.Status == evidence.Passed && !next.document.pytest:
			tests[i].Test = tests[i].passedOnRetry()
		case next.Status == evidence.Passed && tests[i].Status == evidence.Passed:
			tests[i].Flaky = true
		case next.gravity() > tests[i].gravity():
			tests[i].Test = next.Test
		}
		delete(triedOnce, next.junitKey)
	}
	return tests, len(triedOnce) == 0
}
