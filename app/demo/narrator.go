package demo

import (
	"context"
	"io"
	"log"
	"log/slog"
)

// A narrator is a log handler for a person who is watching: it prints the
// message, and only those details that mean something to them.
type narrator struct{ out *log.Logger }

func newNarrator(w io.Writer) narrator { return narrator{log.New(w, "", 0)} }

func (narrator) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (n narrator) WithAttrs([]slog.Attr) slog.Handler             { return n }
func (n narrator) WithGroup(string) slog.Handler                  { return n }

func (n narrator) Handle(_ context.Context, r slog.Record) error {
	line := r.Message
	for attr := range r.Attrs {
		switch attr.Key {
		case "address":
			line += " at " + attr.Value.String()
		case "verdict", "error":
			line += ": " + attr.Value.String()
		}
	}
	return n.out.Output(0, line+"\n")
}
