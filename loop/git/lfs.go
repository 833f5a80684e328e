package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/lazy"
)

// This file downloads from Git LFS, by its batch API and its basic transfer.

const (
	// maxLFSBytes bounds all the LFS files of one tree, since servers charge for their download.
	maxLFSBytes = 256 << 20
	// lfsBatch is how many objects a server is asked for at once, and maxLFSAnswer bounds the bytes of its answer.
	lfsBatch, maxLFSAnswer = 100, 4 << 20
	lfsMediaType           = "application/vnd.git-lfs+json"
)

var lfsFields = lazy.Compile(`(?m)^oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\r?$`)

// An lfsObject is what a pointer stands for.
type lfsObject struct {
	OID  string `json:"oid"`
	Size int64  `json:"size"`

	pointer string // the blob's hash
}

// An lfsLink is where an object may be had.
type lfsLink struct {
	Href   string
	Header map[string]string
}

// missingLFS lists the objects that a tree points to, and that the mirror lacks.
func (t *Tree) missingLFS() (objects []lfsObject) {
	for _, path := range t.Unfetched(t.LFSPointers()) {
		text, _ := t.ReadFile(path) // it has just been read
		if m := lfsFields.FindStringSubmatch(string(text)); m != nil {
			size, _ := strconv.ParseInt(m[2], 10, 64) // it is all digits
			objects = append(objects, lfsObject{m[1], size, t.ObjectID(path)})
		}
	}
	return objects
}

// keepLFS stores an object's content, if that is what its pointer says.
func (m *Mirror) keepLFS(ctx context.Context, o lfsObject, content io.Reader) error {
	var blob strings.Builder
	sum := sha256.New()
	err := m.repo.exec(ctx, io.TeeReader(io.LimitReader(content, o.Size), sum), &blob, "hash-object", "-w", "--no-filters", "--stdin")
	if err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != o.OID {
		return fmt.Errorf("the Git LFS object %s does not match its hash", o.OID)
	}
	_, err = m.repo.run(ctx, "update-ref", partRefs+o.pointer, strings.TrimSpace(blob.String()))
	return err
}

func (m *Mirror) fetchLFS(ctx context.Context, r Remote, tree *Tree) error {
	objects, total := tree.missingLFS(), int64(0)
	for _, o := range objects {
		total += o.Size
		if total > maxLFSBytes {
			return fmt.Errorf("the files in Git LFS have more than %d MiB", maxLFSBytes>>20)
		}
	}
	var problems []error
	for batch := range slices.Chunk(objects, lfsBatch) {
		links, err := r.lfsLinks(ctx, batch)
		if err != nil {
			return err
		}
		for _, o := range batch {
			problems = append(problems, m.downloadLFS(ctx, o, links[o.OID]))
		}
	}
	return errors.Join(problems...)
}

// lfsLinks asks the remote where objects are. It leaves out those that the remote lacks.
func (r Remote) lfsLinks(ctx context.Context, objects []lfsObject) (map[string]lfsLink, error) {
	question, _ := json.Marshal(map[string]any{"operation": "download", "objects": objects}) // plain values cannot fail
	link := lfsLink{
		Href:   strings.TrimSuffix(r.URL, ".git") + ".git/info/lfs/objects/batch",
		Header: map[string]string{"Accept": lfsMediaType, "Content-Type": lfsMediaType},
	}
	if name, value, ok := strings.Cut(r.Header, ":"); ok {
		link.Header[name] = strings.TrimSpace(value)
	}
	body, err := link.open(ctx, http.MethodPost, question)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var answer struct {
		Objects []struct {
			OID     string
			Actions struct{ Download lfsLink }
		}
	}
	if json.NewDecoder(io.LimitReader(body, maxLFSAnswer)).Decode(&answer) != nil {
		return nil, errors.New("the Git LFS server gave no valid answer")
	}
	links := map[string]lfsLink{}
	for _, o := range answer.Objects {
		links[o.OID] = o.Actions.Download
	}
	return links, nil
}

func (m *Mirror) downloadLFS(ctx context.Context, o lfsObject, link lfsLink) error {
	if link.Href == "" {
		return fmt.Errorf("the Git LFS server does not have the object %s", o.OID)
	}
	body, err := link.open(ctx, http.MethodGet, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	return m.keepLFS(ctx, o, body)
}

// open follows no redirect. Its errors leave out the address, which may be signed.
func (l lfsLink) open(ctx context.Context, method string, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, l.Href, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the Git LFS server has a malformed address")
	}
	for name, value := range l.Header {
		req.Header.Set(name, value)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("calling the Git LFS server: %w", err)
	}
	if resp.StatusCode != http.StatusOK {
		_ = resp.Body.Close()
		return nil, fmt.Errorf("the Git LFS server answered %d", resp.StatusCode)
	}
	return resp.Body, nil
}
