package git

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"autonom/evidence/lazy"
)

// partsTime bounds the download of the submodules and LFS files of one commit.
const partsTime = 3 * time.Minute

// HasParts reports whether the mirror has all the submodules and LFS files of a commit.
func (m *Mirror) HasParts(ctx context.Context, commit string) (bool, error) {
	tree, err := m.Tree(ctx, commit)
	if err != nil {
		return false, err
	}
	defer tree.Close()
	return len(tree.Unfetched(append(tree.Submodules(), tree.LFSPointers()...))) == 0, nil
}

// FetchParts brings in a commit's LFS files, and those of its submodules that are on the remote's own server.
// It gets what it can. The error tells why the rest stays Unfetched.
func (m *Mirror) FetchParts(ctx context.Context, r Remote, commit string) error {
	ctx, cancel := context.WithTimeout(ctx, partsTime)
	defer cancel()
	return m.fetchParts(ctx, r, commit, 0)
}

func (m *Mirror) fetchParts(ctx context.Context, r Remote, rev string, depth int) error {
	tree, err := m.Tree(ctx, rev)
	if err != nil {
		return err
	}
	defer tree.Close()
	problems := []error{m.fetchLFS(ctx, r, tree)}
	missing := tree.Unfetched(tree.Submodules())
	if len(missing) == 0 || depth > maxNesting {
		return problems[0]
	}
	addresses, err := m.submoduleAddresses(ctx, tree)
	if err != nil {
		return err
	}
	for _, path := range missing {
		sub, err := r.neighbour(addresses[path])
		if err == nil {
			err = m.fetchSubmodule(ctx, sub, tree.ObjectID(path), depth)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("the submodule %s: %w", path, err))
		}
	}
	return errors.Join(problems...)
}

// submoduleAddresses maps the paths in a tree's .gitmodules to their addresses.
func (m *Mirror) submoduleAddresses(ctx context.Context, tree *Tree) (map[string]string, error) {
	out, err := m.repo.run(ctx, "config", "--no-includes", "--null", "--list", "--blob", tree.ID+":.gitmodules")
	settings, addresses := map[string]string{}, map[string]string{}
	for _, entry := range splitNUL(out) {
		key, value, _ := strings.Cut(entry, "\n")
		settings[key] = value
	}
	for key, path := range settings {
		if section, ok := strings.CutSuffix(key, ".path"); ok {
			addresses[path] = settings[section+".url"]
		}
	}
	return addresses, err
}

// absoluteAddress matches a URL or the form that scp takes, and gives its host and its path.
var absoluteAddress = lazy.Compile(`^(?:[a-z+]+://(?:[^/@]+@)?([\w.-]+)(?::\d+)?/|\w+@([\w.-]+):/?)([\w./-]+)$`)

// neighbour gives the repository at a submodule's address. Since the credentials go along, it must be on the same server.
func (r Remote) neighbour(address string) (Remote, error) {
	own, err := url.Parse(r.URL)
	if err != nil || own.Host == "" {
		return Remote{}, errors.New("the repository is on no server")
	}
	m := absoluteAddress.FindStringSubmatch(address)
	switch {
	case strings.HasPrefix(address, "./"), strings.HasPrefix(address, "../"):
	case m != nil && strings.EqualFold(m[1]+m[2], own.Hostname()):
		own.Path, address = "/", m[3]
	default:
		return Remote{}, errors.New("it is not on the repository's own server")
	}
	found := strings.TrimSuffix(strings.TrimSuffix(own.JoinPath(address).String(), "/"), ".git")
	return Remote{URL: found + ".git", Header: r.Header}, nil
}

// fetchSubmodule goes through a repository of its own, since a fetch of one commit would make the mirror shallow.
func (m *Mirror) fetchSubmodule(ctx context.Context, r Remote, commit string, depth int) error {
	dir, err := os.MkdirTemp("", "autonom-submodule")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	scratch, err := OpenMirror(ctx, dir)
	if err != nil {
		return err
	}
	_, err = scratch.talk(ctx, r, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--depth=1", "--end-of-options", r.URL, commit)
	if err != nil {
		return err
	}
	tree, err := scratch.repo.resolve(ctx, commit, "tree")
	if err != nil {
		return err
	}
	if _, err := copyObjects(ctx, scratch.repo, m.repo, []string{tree}, nil); err != nil {
		return err
	}
	// It counts as fetched only when it is whole, or nothing would ask for the rest again.
	if err := m.fetchParts(ctx, r, tree, depth+1); err != nil {
		return err
	}
	return m.keepSubmodule(ctx, commit, tree)
}
