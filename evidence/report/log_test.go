package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLogKeepsBothEndsAndNoHalfOfAWord(t *testing.T) {
	words := []string{"tok_4fJ9-x.Qz+7/Lm=", "got", "1024", "→", "日"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := "first "
		for range random.IntN(200) {
			text += words[random.IntN(len(words))] + []string{" ", " ", " ", "\n"}[random.IntN(4)]
		}
		text += "last"
		log := Log{Limit: 40 + random.IntN(300)}
		for piece := range slices.Chunk([]byte(text), 1+random.IntN(700)) {
			_, _ = log.Write(piece)
		}

		got := log.String()
		if len(text) <= log.Limit {
			if got != text {
				t.Fatalf("limit %d: got %q, want all of %q", log.Limit, got, text)
			}
			continue
		}
		head, rest, _ := strings.Cut(got, "\n[")
		count, tail, _ := strings.Cut(rest, " bytes left out]\n")
		if !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) || !strings.HasPrefix(head, "first") || !strings.HasSuffix(tail, "last") ||
			len(head+tail) > log.Limit || count != fmt.Sprint(len(text)-len(head+tail)) || !utf8.ValidString(got) {
			t.Fatalf("limit %d: got %q of %q", log.Limit, got, text)
		}
		for word := range strings.FieldsSeq(head + " " + tail) {
			if !slices.Contains(words, word) && word != "first" && word != "last" {
				t.Fatalf("limit %d: half a word, %q, in %q", log.Limit, word, got)
			}
		}
		if once := Clip(text, log.Limit); len(once) > log.Limit+40 || Clip(once, log.Limit) != once {
			t.Fatalf("limit %d: Clip gives %q, and then %q", log.Limit, once, Clip(once, log.Limit))
		}
	}
}

func TestEndlessOutputTakesBoundedMemory(t *testing.T) {
	var lengths []int
	log, lines := Log{Limit: 1000}, Lines{Each: func(line []byte) { lengths = append(lengths, len(line)) }}
	piece := []byte(strings.Repeat("x", 999))
	for range 5000 {
		_, _ = log.Write(piece)
		_, _ = lines.Write(piece)
	}
	if held := cap(log.head) + cap(log.tail); held > 10*log.Limit {
		t.Errorf("a log of %d bytes holds %d", log.Limit, held)
	}
	_, _ = lines.Write([]byte("\nab\r\n\nc"))
	lines.Flush()
	if want := []int{maxLine, 2, 0, 1}; !slices.Equal(lengths, want) {
		t.Errorf("got lines of %v bytes, want %v", lengths, want)
	}
}

func TestTailStartsAtAWholeLineOrWord(t *testing.T) {
	for text, want := range map[string]string{
		"short":                    "short",
		"ok 1\nok 2\nthe cause":    "[the start is left out]\nthe cause",
		"a token abcdefghijkl end": "[the start is left out]\n end",
	} {
		if got := Tail(text, 11); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMissingNamesWhatEndedTheCommand(t *testing.T) {
	for log, want := range map[string]string{
		"-- Could NOT find Doxygen\nCMake Error:\n  Could NOT find CMocka (missing: X)": "CMocka",
		"sh: 1: protoc: not found\n":                          "protoc",
		`meson.build:3:0: ERROR: Dependency "zlib" not found`: "zlib",
		"sh: 1: ./run: Permission denied":                     "",
	} {
		if got := (Result{Log: log}).Missing(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
