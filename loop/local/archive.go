package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/internal/atomicfile"
	"autonom/loop/internal/datadir"
	"autonom/loop/internal/flock"
)

// An Archive is a data directory, as the place where local commands keep their records and outputs.
type Archive string

func (a Archive) recordDir() string { return datadir.Dir(a).Records() }
func (a Archive) outputDir() string { return datadir.Dir(a).Outputs() }

func (a Archive) save(rec *evidence.Record) error {
	return atomicfile.Write(datadir.Dir(a).Record(rec.ID), func(w io.Writer) error { return json.NewEncoder(w).Encode(rec) })
}

func (a Archive) addOutputs(id string, outputs []loop.Output) error {
	if err := os.MkdirAll(a.outputDir(), 0o700); err != nil {
		return err
	}
	if len(outputs) == 1 && outputs[0].Kind == loop.LiveOutput {
		return a.setLive(id, outputs[0])
	}
	file, err := os.OpenFile(filepath.Join(a.outputDir(), id+".jsonl"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(outputs), file.Close())
}

func (a Archive) liveFile(id string) string {
	return filepath.Join(a.outputDir(), filepath.Base(id)+".live")
}

func (a Archive) setLive(id string, live loop.Output) error {
	if live.Text == "" {
		return os.RemoveAll(a.liveFile(id))
	}
	return atomicfile.Write(a.liveFile(id), func(w io.Writer) error { return json.NewEncoder(w).Encode(live) })
}

// withLive adds what a run's builder has printed so far, if that is still at work.
func (a Archive) withLive(id string, outputs []loop.Output) []loop.Output {
	var live loop.Output
	data, err := os.ReadFile(a.liveFile(id))
	if err != nil || !flock.Owned(datadir.Dir(a).Alive(filepath.Base(id))) || json.Unmarshal(data, &live) != nil {
		return outputs
	}
	return append(outputs, live)
}

// IDs lists the runs, in the order of their names. A directory that does not exist has none.
func (a Archive) IDs() (ids []string, err error) {
	entries, err := os.ReadDir(a.recordDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// begin marks a run as alive until end is called, or the process dies.
func (a Archive) begin(ctx context.Context, id string) (end func(), err error) {
	mark := datadir.Dir(a).Alive(id)
	lock, err := flock.Own(ctx, mark)
	if err != nil {
		return nil, err
	}
	return func() {
		_ = os.Remove(mark) // otherwise the next command sweeps it up
		lock.Release()
	}, nil
}

// Record reads a run's record, and finds out whether the run was killed. An unknown run gives fs.ErrNotExist.
func (a Archive) Record(id string) (*evidence.Record, error) {
	if filepath.Base(id) != id {
		return nil, fs.ErrNotExist
	}
	// Asked first, so that a run which ends meanwhile is not taken for a killed one.
	alive := flock.Owned(datadir.Dir(a).Alive(id))
	file := datadir.Dir(a).Record(id)
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	rec := new(evidence.Record)
	if err := json.Unmarshal(data, rec); err != nil || rec.ID == "" {
		return nil, fmt.Errorf("%q is not the record of a run: remove it", file)
	}
	rec.Killed = rec.Verdict == "" && !alive
	return rec, nil
}

// Outputs reads what is kept of a run's outputs, oldest first.
func (a Archive) Outputs(id string) (outputs []loop.Output, err error) {
	err = a.readOutputs(id, func(batch []loop.Output) bool {
		outputs = append(outputs, batch...)
		return true
	})
	return a.withLive(id, outputs), err
}

// Output reads the one that has this index in Outputs, and no later ones. It gives nil if there is none.
func (a Archive) Output(id string, index int) (found *loop.Output, err error) {
	err = a.readOutputs(id, func(batch []loop.Output) bool {
		if index < len(batch) {
			found = &batch[index]
		}
		index -= len(batch)
		return found == nil
	})
	return found, err
}

// readOutputs visits the batches in which a run saved its outputs, until visit returns false.
func (a Archive) readOutputs(id string, visit func([]loop.Output) bool) error {
	file, err := os.Open(filepath.Join(a.outputDir(), filepath.Base(id)+".jsonl"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	lines := json.NewDecoder(file)
	for {
		var batch []loop.Output
		err := lines.Decode(&batch)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF): // the run may be writing, or have been killed
			return nil
		case err != nil:
			return fmt.Errorf("reading %s: %w", file.Name(), err)
		case !visit(batch):
			return nil
		}
	}
}
