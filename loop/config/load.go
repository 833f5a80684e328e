package config

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"syscall"
	"unicode/utf16"

	"autonom/evidence/lazy"
)

// maxSize bounds the config file in bytes.
const maxSize = 256 << 10

// An Error is the first fault in a config. Line is 0 for a fault of the whole file.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Load reads the config in tree, which should implement fs.ReadLinkFS if it can
// hold links. Without a config it returns Default. With an *Error it returns
// Default with the label, the mode and the bump accounts as far as they can be
// read, so that a slip never takes a repository out of shadow mode.
func Load(tree fs.FS) (Config, error) { return LoadOver(Defaults{}, tree) }

// LoadOver is Load for a repository that inherits defaults. Each key that it sets replaces theirs.
func LoadOver(defaults Defaults, tree fs.FS) (Config, error) {
	c, fallback := Default(), Default()
	c.TaskCostUSD = 0 // Unless a file sets it, it follows from the limit of one run.
	failure := defaults.applyTo(&c, &fallback)
	if dir, err := fs.Lstat(tree, path.Dir(Path)); err == nil && dir.Mode()&fs.ModeSymlink != 0 {
		return fallback, &Error{File: Path, Message: ".github is a symbolic link; make it a real directory"}
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fallback, &Error{File: Path, Message: "the repository cannot be read: " + err.Error()}
	}
	found := false
	for _, name := range paths {
		text, err := readFile(tree, name)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err == nil {
			err = c.decode(text)
		}
		if found {
			failure = &Error{File: name, Message: Path + " exists too; keep one of the two"}
		} else if err != nil {
			failure = faultIn(name, err)
		}
		found = true
		fallback.salvage(text)
	}
	if name, text := findStray(tree); name != "" && failure == nil {
		next := "move it to " + Path + ", as YAML"
		if found {
			next = "move what it says into " + Find(tree)
		}
		failure = &Error{File: name, Message: "this looks like autonom's config, which is not read from here; " + next + ", or give it another name"}
		if !found {
			fallback.salvage(text)
		}
	}
	if failure != nil {
		return fallback, failure
	}
	c.TaskCostUSD = cmp.Or(c.TaskCostUSD, 5*c.Limits.CostUSD)
	c.protectItself()
	return c, nil
}

// Find returns the name under which tree has a config, even one that Load refuses. It is empty if there is none.
func Find(tree fs.FS) string {
	for _, name := range paths {
		if _, err := fs.Lstat(tree, name); err == nil {
			return name
		}
	}
	name, _ := findStray(tree)
	return name
}

// readFile returns the file as UTF-8. Of a file that is too large it returns the start, with an error.
func readFile(tree fs.FS, name string) ([]byte, error) {
	info, err := fs.Lstat(tree, name)
	switch {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, errors.New("the config is a symbolic link; put the file itself here")
	case !info.Mode().IsRegular():
		return nil, errors.New("the config is not a regular file; put a YAML file here")
	}
	f, err := tree.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if len(data) > maxSize {
		err = errTooLarge
	}
	return toUTF8(data), err
}

// toUTF8 drops a byte order mark and decodes UTF-16, as Windows tools write it.
func toUTF8(data []byte) []byte {
	var order binary.ByteOrder
	switch {
	case len(data) < 2 || len(data)%2 != 0:
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		order = binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		order = binary.BigEndian
	}
	if order != nil {
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

var (
	labelLine = lazy.Compile(`(?m)^["']?label["']?[ \t]*:[^\r\n]*`)
	// meansShadow is generous, since a wrong "draft" writes to GitHub and a wrong "shadow" only waits.
	meansShadow = lazy.Compile(`(?im)(?:^|\r)(?:[^#\r\n]*[{,])?[\s\x{a0}]*["']?mode["']?[\s\x{a0}]*[:=][\s\x{a0}"'“]*sha`)
)

// salvage takes what decides whether a run starts from a text that may not even be YAML.
func (c *Config) salvage(text []byte) {
	read := *c
	_ = read.decode(labelLine.Find(text)) // the faults are reported by Load
	_ = read.decode(text)
	c.Label = read.Label
	if !slices.Contains(read.BumpAccounts, "") { // an entry that could not be read
		c.BumpAccounts = read.BumpAccounts
	}
	c.Shadow = c.Shadow || read.Shadow || meansShadow.Match(text)
}
