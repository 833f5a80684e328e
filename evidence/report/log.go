package report

import (
	"bytes"
	"fmt"
	"strings"
)

// maxLine is how many bytes of one line a reader sees. The rest is dropped.
const maxLine = 256 << 10

// A Log keeps the start and the end of a stream, Limit bytes in all.
type Log struct {
	Limit int

	head, tail []byte
	total      int64
}

func (l *Log) Write(p []byte) (int, error) {
	l.total += int64(len(p))
	n := min(len(p), l.Limit/2-len(l.head))
	l.head = append(l.head, p[:n]...)
	l.tail = append(l.tail, p[max(n, len(p)-l.Limit):]...)
	if len(l.tail) > 2*l.Limit {
		l.tail = append(l.tail[:0], l.tail[len(l.tail)-l.Limit:]...)
	}
	return len(p), nil
}

// String returns what was kept. It cuts between words, so that no half of a
// secret is left where redaction would not know it.
func (l *Log) String() string {
	if l.total <= int64(l.Limit) {
		return string(l.head) + string(l.tail)
	}
	head := cutAtWord(string(l.head), len(l.head)-1)
	tail := dropCutStart(string(l.tail[len(l.tail)-l.Limit/2:]))
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, l.total-int64(len(head)+len(tail)), tail)
}

// Tail keeps the end of s, about limit bytes.
func Tail(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return "[the start is left out]\n" + dropCutStart(s[len(s)-limit:])
}

// dropCutStart takes off what a cut has left of a line, or at least of a word.
func dropCutStart(tail string) string {
	tail = strings.ToValidUTF8(tail, "")
	if i := strings.IndexByte(tail, '\n'); i >= 0 && i < len(tail)/2 {
		return tail[i+1:]
	}
	return strings.TrimLeftFunc(tail, isWord)
}

// Clip keeps the start and the end of s, about limit bytes in all.
func Clip(s string, limit int) string {
	const notice = 40 // so that clipping twice changes nothing
	if len(s) <= limit+notice {
		return s
	}
	l := Log{Limit: limit}
	_, _ = l.Write([]byte(s))
	return l.String()
}

// cutAtWord returns at most n bytes from the start of s, and no part of a word.
func cutAtWord(s string, n int) string {
	return strings.ToValidUTF8(strings.TrimRightFunc(s[:max(n, 0)], isWord), "")
}

func isWord(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_-.+/=", r)
}

// Lines is a writer that hands each line, without its ending, to Each.
type Lines struct {
	Each func(line []byte)

	partial []byte
}

func (w *Lines) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		text, whole := bytes.CutSuffix(line, []byte("\n"))
		w.partial = append(w.partial, text[:min(len(text), maxLine-len(w.partial))]...)
		if whole {
			w.emit()
		}
	}
	return len(p), nil
}

// Flush hands over a last line that had no ending.
func (w *Lines) Flush() {
	if len(w.partial) > 0 {
		w.emit()
	}
}

func (w *Lines) emit() {
	w.Each(bytes.TrimSuffix(w.partial, []byte("\r")))
	w.partial = w.partial[:0]
}

// LastLine is the last line of a log that says anything, cut to the length of a message.
func LastLine(log string) string {
	log = strings.TrimSpace(log)
	return oneLine(log[strings.LastIndexByte(log, '\n')+1:])
}
