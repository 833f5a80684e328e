package command_test

import (
	"testing"

	"autonom/app/internal/command"
)

func TestAQuestionIsNoInstruction(t *testing.T) {
	for _, words := range []string{
		"why did you change the cache?", "why?", "Is this safe for empty carts?", "explain the loop", "can you explain why it rounds?",
		"I don't follow. What does `a.b()` do?", "Why is this here? It looks unused.", "what is the difference between A and B?", "why did you do that",
		"Don't get it. Why a map?", "could you show me where it is called?", "can we trust the cache here?", "would you expect that to be slower?",
	} {
		check(t, commands{{Verb: command.Ask, Words: words}}, "/autonom "+words, "@autonom "+words)
	}
	for _, words := range []string{"can you rename it to total?", "Why is this here? Remove it.", "could we round up instead?", "match `colou?r` too", "why not use a map?", "ask the user before deleting"} {
		check(t, commands{{Verb: command.Answer, Words: words}}, "/autonom "+words)
	}
}

func TestMention(t *testing.T) {
	check(t, commands{{Verb: command.Status}}, "@autonom status", "@Autonom[bot], status?")
	check(t, commands{{Verb: command.Answer, Choices: choices{{Option: 2}}}}, "@autonom B")
	for _, body := range []string{"@autonom nice work here", "@autonom please rename it", "Over to you, @autonom."} {
		check(t, commands{{Verb: command.Mention, Words: body}}, body)
	}
	check(t, commands{{Verb: command.Ask, Words: "Why a map, @autonom?"}}, "Why a map, @autonom?")
	check(t, nil, "> @autonom stop", "`@autonom stop`", "@autonomy stop", "@autonom-team stop", "me@autonom.test")
	check(t, commands{{Verb: command.Stop}}, command.WithUsualName("@acme-helper stop", "acme-helper[bot]"))
}

func TestPlainWordsAskForTheBase(t *testing.T) {
	check(t, commands{{Verb: command.Update}}, "/autonom resolve the conflicts", "/autonom please fix the merge conflict.", "/autonom can you rebase on main?",
		"/autonom merge main and resolve the conflicts", "@autonom resolve conflicts with `main`", "/autonom merge main")
	check(t, commands{{Verb: command.Merge}}, "/autonom merge into main")
}

func TestOnlySomeChatAsksTheAuthor(t *testing.T) {
	for body, want := range map[string]bool{
		"Why did you change this?": true, "Nice. Does it handle zero?": true, "Doesn't this break `Total`?": true,
		"Looks good.": false, "@sam why is this here?": false, "Can someone look at this?": false, "Should we merge today?": false,
		"Can you rename it?": false, "> Why?\n\nBecause.": false, "Thoughts?": false,
	} {
		if got := command.AsksAuthor(body); got != want {
			t.Errorf("%q: got %t, want %t", body, got, want)
		}
	}
}
