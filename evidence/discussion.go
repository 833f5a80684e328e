package evidence

// This file holds what people have said around a task, and what a card tells of that.

import "slices"

// A Remark is a comment, or the description of a linked issue, without its hidden text.
type Remark struct {
	By string `json:"by"`
	// Maintainer is set when its author has write access.
	Maintainer bool `json:"maintainer,omitempty"`
	// Linked is the number of the linked issue or pull request that it is from, or 0.
	Linked int    `json:"linked,omitempty"`
	Text   string `json:"text"`
	// KnowsChange is set when its author may have seen the work that is on the task's branch.
	KnowsChange bool `json:"knows_change,omitempty"`
}

// Instructs reports whether the remark is a part of the task. Any other is only quoted.
func (r Remark) Instructs() bool { return r.Maintainer && r.Linked == 0 }

// A Screenshot is an image that somebody attached.
type Screenshot struct {
	File        string // a name, with the ending of its format
	Address     string // as the text has it
	Data        []byte
	KnowsChange bool
}

// A Discussion is what a builder reads beside the task's own text.
type Discussion struct {
	Remarks     []Remark // oldest first, and the task's own issue before the linked ones
	Screenshots []Screenshot
}

// Blind leaves out whatever could tell an examiner of the change.
func (d Discussion) Blind() Discussion {
	return Discussion{
		Remarks:     slices.DeleteFunc(slices.Clone(d.Remarks), func(r Remark) bool { return r.KnowsChange }),
		Screenshots: slices.DeleteFunc(slices.Clone(d.Screenshots), func(s Screenshot) bool { return s.KnowsChange }),
	}
}

// Instructions are the remarks that are a part of the task.
func (d Discussion) Instructions() []Remark {
	return slices.DeleteFunc(slices.Clone(d.Remarks), func(r Remark) bool { return !r.Instructs() })
}

// Background are the other remarks.
func (d Discussion) Background() []Remark {
	return slices.DeleteFunc(slices.Clone(d.Remarks), Remark.Instructs)
}

// Files gives the screenshots by their names.
func (d Discussion) Files() map[string]string {
	files := map[string]string{}
	for _, s := range d.Screenshots {
		files[s.File] = string(s.Data)
	}
	return files
}

// A Reading says how much of a discussion reached the builder.
type Reading struct {
	Comments    int   `json:"comments,omitempty"`
	Linked      []int `json:"linked,omitempty"`
	Screenshots int   `json:"screenshots,omitempty"`
	// Stripped names the kinds of hidden text that were removed.
	Stripped []string   `json:"stripped,omitempty"`
	Unread   []Omission `json:"unread,omitempty"`
	// Through is the newest comment that the issue had, or 0. It is nil if the issue was not looked at.
	Through *int64 `json:"through,omitempty"`
}

// An Omission counts the things that were left unread for one reason, as in "2 comments hidden on GitHub".
type Omission struct {
	Count int    `json:"count"`
	Thing string `json:"thing"`
	Why   string `json:"why"`
}

// Omit notes that one more thing was left unread.
func (r *Reading) Omit(thing, why string) { r.omit(Omission{1, thing, why}) }

func (r *Reading) omit(more Omission) {
	r.Unread = slices.Clone(r.Unread) // Copies of a record share the list.
	for i, o := range r.Unread {
		if o.Thing == more.Thing && o.Why == more.Why {
			r.Unread[i].Count += more.Count
			return
		}
	}
	r.Unread = append(r.Unread, more)
}

// Strip notes kinds of hidden text, each once.
func (r *Reading) Strip(kinds ...string) {
	for _, kind := range kinds {
		if !slices.Contains(r.Stripped, kind) {
			r.Stripped = append(r.Stripped, kind)
		}
	}
}

// Add takes in the comments of another reading.
func (r *Reading) Add(other Reading) {
	r.Comments += other.Comments
	r.Strip(other.Stripped...)
	for _, o := range other.Unread {
		r.omit(o)
	}
}
