package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"autonom/evidence/lazy"
	"autonom/evidence/spec"
)

const taskForms = "a few words in quotes, a Markdown file, or - for standard input"

// pathWithSpaces is a mistyped path that has to be told from a sentence.
var pathWithSpaces = lazy.Compile(`^[.~]{0,2}/.*\.(md|markdown|txt)$`)

// readTask reads the TASK argument. Several words that name no file are the task itself.
func readTask(cmd *cobra.Command, arg string) (string, error) {
	in := cmd.InOrStdin()
	if arg != "-" {
		file, err := os.Open(arg)
		missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.ENOTDIR)
		switch {
		case missing && len(strings.Fields(arg)) > 1 && !pathWithSpaces.MatchString(arg):
			in = strings.NewReader(arg)
		case err != nil:
			return "", usageError{fmt.Errorf("reading the task: %w; TASK is %s", err, taskForms)}
		default:
			defer file.Close()
			in = file
		}
	}
	text, err := readAll(cmd.Context(), io.LimitReader(in, utf8.UTFMax*spec.MaxTask+1))
	switch {
	case cmd.Context().Err() != nil:
		return "", cmd.Context().Err()
	case err != nil:
		return "", usageError{fmt.Errorf("reading the task: %w", err)}
	case utf8.RuneCount(text) > spec.MaxTask:
		return "", usageError{fmt.Errorf("the task is longer than %d characters; shorten it", spec.MaxTask)}
	}
	return string(text), nil
}

// readAll gives up when ctx ends. A read from a terminal cannot be interrupted, so it is left to the process's exit.
func readAll(ctx context.Context, in io.Reader) ([]byte, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = io.ReadAll(in)
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
