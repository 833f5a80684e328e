package githubtest

import (
	"cmp"
	"hash/crc32"
	"slices"
	"time"
)

var releaseRoutes = []route{
	{"GET " + repoPath + "/releases", "contents=read", func(c *call) reply { return page(c, c.repo.releases, c.repo.releaseJSON) }},
}

// A Release is the notes of one version. Its tag need not exist.
type Release struct {
	Tag, Body string
	Draft     bool
	Age       time.Duration // a year if it is zero
}

// AddRelease adds a repository's newest release.
func (r *Repo) AddRelease(release Release) {
	r.s.locked(func() { r.releases = slices.Insert(r.releases, 0, release) })
}

func (r *Repo) releaseJSON(release Release) object {
	id, url := crc32.ChecksumIEEE([]byte(release.Tag)), r.apiURL()+"/releases/tags/"+release.Tag
	o := object{
		"id": id, "node_id": nodeID("RE", id), "url": url, "tag_name": release.Tag, "name": release.Tag,
		"body": nullIfEmpty(release.Body), "draft": release.Draft, "prerelease": false, "target_commitish": r.DefaultBranch,
		"author": r.s.userJSON(r.s.user(r.Owner)), "assets": []object{},
		"created_at": stamp(r.s.started), "published_at": stamp(r.s.started.Add(-cmp.Or(release.Age, 365*24*time.Hour))),
	}
	addLinks(o, url, "assets html tarball upload zipball")
	return o
}
