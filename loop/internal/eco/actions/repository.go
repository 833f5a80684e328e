package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"autonom/evidence/bump"
	"autonom/evidence/bump/action"
	"autonom/evidence/lazy"
	"autonom/loop/forge"
)

// A repository is that of one action. It asks the forge nothing twice.
type repository struct {
	forge       forge.Forge
	name        string
	tags        map[string]string
	faults      map[[2]string]string            // by ref and label
	definitions map[[2]string]action.Definition // by ref and path
}

var (
	commitHash = lazy.Compile(`^(?i:[0-9a-f]{40})$`)
	releaseTag = lazy.Compile(`^v?\d+\.\d+\.\d+([-+][\w.]+)?$`)
	// movingTag follows the newest release that starts with it.
	movingTag = lazy.Compile(`^v?\d+(\.\d+)?$`)
)

func (r *repository) readTags(ctx context.Context) (err error) {
	r.faults, r.definitions = map[[2]string]string{}, map[[2]string]action.Definition{}
	r.tags, err = r.forge.Tags(ctx, r.name)
	return err
}

func (r *repository) releaseTags() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.tags)), func(tag string) bool { return !releaseTag.MatchString(tag) })
}

// revision gives the commit that a step names, or else the branch.
func (r *repository) revision(step action.Step) string {
	if commitHash.MatchString(step.Ref) {
		return strings.ToLower(step.Ref)
	}
	return cmp.Or(r.tags[step.Ref], "refs/heads/"+step.Ref)
}

func (r *repository) tagsAt(commit string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.tags)), func(tag string) bool { return r.tags[tag] != commit })
}

// versionOf gives the most exact name of what a step runs, such as "v4.2.2" for "v4".
func (r *repository) versionOf(step action.Step) string {
	tags := r.tagsAt(r.revision(step))
	releases := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !releaseTag.MatchString(tag) })
	named := step.Ref
	if commitHash.MatchString(named) {
		named = cmp.Or(step.Label, named)
	}
	// One commit may be released under two major versions.
	if i := slices.IndexFunc(releases, func(tag string) bool { return isWithin(tag, named) }); i >= 0 {
		return releases[i]
	}
	switch {
	case !commitHash.MatchString(step.Ref):
		return step.Ref
	case len(releases) > 0:
		return releases[0]
	case len(tags) > 0:
		return tags[0]
	case isVersion(named): // Its tag may have moved on, which faultOf tells.
		return named
	}
	return strings.ToLower(step.Ref[:12])
}

// isWithin reports whether tag is the version that was named, or one of its series.
func isWithin(tag, named string) bool {
	return strings.HasPrefix(strings.TrimPrefix(tag, "v")+".", strings.TrimPrefix(named, "v")+".")
}

func isVersion(name string) bool { return releaseTag.MatchString(name) || movingTag.MatchString(name) }

// isMislabelled reports whether a step pins a commit that has a tag, while its comment names another version.
func (r *repository) isMislabelled(step action.Step) bool {
	tags := r.tagsAt(r.revision(step))
	agrees := slices.ContainsFunc(tags, func(tag string) bool { return isWithin(tag, step.Label) })
	return commitHash.MatchString(step.Ref) && isVersion(step.Label) && len(tags) > 0 && !agrees
}

// faultOf says why a step does not run what it claims to, or "".
func (r *repository) faultOf(ctx context.Context, step action.Step) (fault string, err error) {
	key := [2]string{step.Ref, step.Label}
	fault, known := r.faults[key]
	switch {
	case known:
		return fault, nil
	case commitHash.MatchString(step.Ref):
		fault, err = r.faultOfPin(ctx, step)
	case r.tags[step.Ref] == "":
		var exists bool
		exists, err = r.forge.Holds(ctx, r.name, r.revision(step), r.revision(step))
		if !exists {
			fault = fmt.Sprintf("%s has no tag or branch %s", bump.Code(r.name), bump.Code(step.Ref))
		}
	}
	if err == nil {
		r.faults[key] = fault
	}
	return fault, err
}

// faultOfPin never takes a commit's existence for proof: GitHub serves the commits of every fork under the repository's name.
func (r *repository) faultOfPin(ctx context.Context, step action.Step) (string, error) {
	commit, label := r.revision(step), step.Label
	switch tags := r.tagsAt(commit); {
	case r.isMislabelled(step):
		return fmt.Sprintf("the comment says %s, but the commit is %s of %s", bump.Code(label), bump.Code(tags[len(tags)-1]), bump.Code(r.name)), nil
	case len(tags) > 0:
		return "", nil
	}
	if label != "" && !releaseTag.MatchString(label) {
		held, err := r.forge.Holds(ctx, r.name, cmp.Or(r.tags[label], "refs/heads/"+label), commit)
		if held || err != nil {
			return "", err
		}
	}
	own, err := r.forge.Holds(ctx, r.name, "", commit)
	switch {
	case !own:
		return fmt.Sprintf("the commit %s is at no tag of %s and not on its default branch, so it may be a fork's", bump.Code(commit[:12]), bump.Code(r.name)), err
	case isVersion(label):
		return fmt.Sprintf("the comment says %s, but the commit is at no tag of %s", bump.Code(label), bump.Code(r.name)), nil
	}
	return "", nil
}

func (r *repository) definition(ctx context.Context, step action.Step) (d action.Definition, err error) {
	key := [2]string{step.Ref, step.Path}
	if d, known := r.definitions[key]; known {
		return d, nil
	}
	var text []byte
	for _, file := range step.Definitions() {
		text, err = r.forge.File(ctx, r.name, r.revision(step), file)
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		return d, err
	}
	d, err = action.Read(text)
	if err == nil {
		r.definitions[key] = d
	}
	return d, err
}
