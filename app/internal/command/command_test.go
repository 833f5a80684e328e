package command_test

import (
	"reflect"
	"testing"

	"autonom/app/internal/command"
	"autonom/evidence"
)

type (
	commands = []command.Command
	choices  = []command.Choice
	grants   = []evidence.Grant
)

func check(t *testing.T, want commands, bodies ...string) {
	t.Helper()
	for _, body := range bodies {
		if got := command.Parse(body); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", body, got, want)
		}
	}
}

const mail = "\r\n\r\nOn Mon, 4 May 2026 at 09:00, autonom[bot] <n@example.test>\r\nwrote:\r\n\r\n> Reply\r\n> /autonom retry\r\n"

func TestCommandIsReadAsItsCleanForm(t *testing.T) {
	check(t, commands{{Verb: command.Stop}}, "/autonom stop", "/autonom stop\r\n", "  /Autonom   STOP  ", "/autonom\u00a0stop", "/autonom stop, please.",
		"Enough.\n/autonom stop\nThanks", "/autonom stop"+mail, mail+"\r\n/autonom stop", "> why?\n/autonom stop",
		"/autonom stop\n\n-----Original Message-----\n/autonom retry", "/autonom stop the run", "/autonom stop, this is the wrong approach")
	check(t, commands{{Verb: command.Retry}, {Verb: command.Answer, Words: "Use a lookup table."}}, "/autonom retry\nUse a lookup table.")
	check(t, commands{{Verb: command.Continue, Cycles: 3}}, "/autonom continue 3", "/autonom continue 3 more cycles")
	check(t, commands{{Verb: command.Help}}, "/autonom", "/autonom help")
	check(t, commands{{Verb: command.Update}, {Verb: command.CI}}, "/autonom update\n/autonom CI")
}

func TestQuotedOrHiddenCommandIsChat(t *testing.T) {
	check(t, nil, "> /autonom stop", " > > /autonom stop", "```\n/autonom stop\n```", "~~~sh\n/autonom stop", "Try:\n\n    /autonom stop", "`/autonom stop`",
		"say /autonom stop", "<!--\n/autonom stop\n-->", "<pre>\n/autonom stop\n</pre>", "/autonomous stop", "/automerge", "Thanks!"+mail,
		"A good idea", "B, I think", "> B", "```\nB\n```", "")
}

func TestAccept(t *testing.T) {
	check(t, commands{{Verb: command.Accept}}, "/autonom accept", "/autonom Accept, please.")
	check(t, commands{{Verb: command.Accept, Names: []string{"all"}}}, "/autonom accept all")
	check(t, commands{{Verb: command.Accept, Names: []string{"a_test.go:4", "a name", "flaky_test"}}}, "/autonom accept a_test.go:4, `a name` flaky_test")
	check(t, commands{{Verb: command.Answer, Words: "accept empty names"}}, "/autonom accept empty names")
	check(t, commands{{Verb: command.Merge}}, "/autonom accept it", "/autonom accept this PR")
}

func TestAnswers(t *testing.T) {
	b := choices{{Option: 2}}
	check(t, commands{{Verb: command.Answer, Choices: b}}, "/autonom B", "/autonom b.", "/autonom option B", "/autonom B"+mail)
	check(t, commands{{Verb: command.Answer, Choices: b, Plain: true}}, "B", " b\r\n", "B."+mail, "> Which?\n\nB", "B\n\nSent from my phone", "**B**")
	check(t, commands{{Verb: command.Answer, Choices: choices{{Question: 1, Option: 1}, {Question: 2, Option: 2}}}},
		"/autonom 1A 2B", "/autonom 1a,2b", "/autonom Q1: A, Q2: B", "/autonom 1A and 2B", "/autonom\n1. A\n2. B")
	check(t, commands{{Verb: command.Answer, Choices: b, Words: "but keep it short"}}, "/autonom B, but keep it short", "/autonom B\n\nbut keep it short")
	for _, words := range []string{"a better name is Total", "stop using floats", "update the README too", "allow empty names", "merge the two loops", "use this:\n```\nx := 1\n```"} {
		check(t, commands{{Verb: command.Answer, Words: words}}, "/autonom "+words)
	}
}

func TestSlipsAreNotTakenForInstructions(t *testing.T) {
	check(t, commands{{Verb: command.Mistyped, Meant: command.Continue}}, "/autonom contineu", "/autonom continu 2", "/autonom continue 0", "/autonom continue -1", "/autonom continue lots")
	check(t, commands{{Verb: command.Mistyped, Meant: command.Stop}}, "/autonom stoop", "/autonom cancel")
	check(t, commands{{Verb: command.Mistyped, Meant: command.Allow}}, "/autonom allow", "/autonom alow go.mod")
	check(t, commands{{Verb: command.Mistyped}}, "/autonm stop")
	check(t, commands{{Verb: command.Merge}}, "/autonom merge", "/autonom please merge this PR", "/autonom squash and merge", "/autonom ship it!", "/autonom approve")
}

func TestAllow(t *testing.T) {
	check(t, commands{{Verb: command.Allow, Grants: grants{{Name: "docs/**"}, {Name: "TestOld"}}}}, "/autonom allow docs/** TestOld", "/autonom allow `docs/**`, `TestOld`")
	check(t, commands{{Verb: command.Allow, Grants: grants{{Kind: evidence.GrantTest, Name: "adds up"}}}}, `/autonom allow test "adds up"`)
	check(t, commands{{Verb: command.Allow, Grants: grants{{Name: "lodash"}}}}, "/autonom allow lodash")
}

func FuzzParse(f *testing.F) {
	f.Add("/autonom 1A 2B\n> x\n```\n" + mail)
	f.Fuzz(func(t *testing.T, body string) {
		if got := command.Parse(body); len(got) > 11 {
			t.Errorf("%d commands", len(got))
		}
	})
}

func TestVerify(t *testing.T) {
	check(t, commands{{Verb: command.Verify}}, "/autonom verify", "/autonom Verify this PR, please.")
	check(t, commands{{Verb: command.Verify, Exam: true}}, "/autonom verify exam", "/autonom verify --exam", "/autonom verify with the exam")
	check(t, commands{{Verb: command.Answer, Words: "verify the input first"}}, "/autonom verify the input first")
}
