package command

import "testing"

func TestWordsThatOnlyPoint(t *testing.T) {
	for words, want := range map[string]struct {
		at   Pointer
		more bool
	}{
		"address the review comments":                   {AtReviews, false},
		"Please address all of Copilot's comments.":     {AtReviews, false},
		"can you handle the feedback from @ana above?":  {AtReviews, false},
		"apply the suggestions, thanks!":                {AtReviews, false},
		"address the review and rename total":           {AtReviews, true},
		"fix this":                                      {AtLast, false},
		"Fix this, but keep the name":                   {AtLast, true},
		"fix the comments in price.go":                  {},
		"handle the feedback form's empty state":        {},
		"fix the typo in the comments":                  {},
		"fix this function's rounding":                  {},
		"do not address the review comments about logs": {},
	} {
		at, more := Command{Verb: Answer, Words: words}.Points()
		if at != want.at || more != want.more {
			t.Errorf("%q: got %v %t, want %v", words, at, more, want)
		}
	}
}
