package gh

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v88/github"
)

// Refused reports whether err is a definite no, which asking again will not change.
// An outage, a rate limit, a suspension and a credential that was not accepted are not.
func Refused(err error) bool {
	if errors.Is(err, errNotAllowed) {
		return true
	}
	code := status(err)
	passing := []int{http.StatusUnauthorized, http.StatusRequestTimeout}
	return code >= 400 && code < 500 && !slices.Contains(passing, code) && RetryAfter(err) == 0 && !Suspended(err) &&
		!strings.Contains(strings.ToLower(Reason(err)), "pull request already exists") // our own, which the next attempt finds
}

// Suspended reports whether err is due to a suspended installation, which may come back.
func Suspended(err error) bool {
	return status(err) == http.StatusForbidden && strings.Contains(strings.ToLower(Reason(err)), "suspended")
}

// unstated is GitHub's advice for a rate limit that names no time.
const unstated = time.Minute

// RetryAfter returns how long a rate limit asks us to wait, or 0 if err is no rate limit.
func RetryAfter(err error) time.Duration {
	if limit, ok := errors.AsType[limitError](err); ok {
		return max(time.Until(limit.until), time.Second)
	}
	if limit, ok := errors.AsType[*github.RateLimitError](err); ok {
		return max(time.Until(limit.Rate.Reset.Time), time.Second)
	}
	if limit, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		if limit.RetryAfter == nil {
			return unstated
		}
		return max(*limit.RetryAfter, time.Second)
	}
	answer, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok || answer.Response == nil {
		return 0
	}
	if wait, err := time.ParseDuration(answer.Response.Header.Get("Retry-After") + "s"); err == nil {
		return max(wait, time.Second)
	}
	if status(err) == http.StatusTooManyRequests || strings.Contains(strings.ToLower(answer.Message), "rate limit") {
		return unstated
	}
	return 0
}

// Reason returns GitHub's own words for err, or else the error's text.
func Reason(err error) string {
	answer, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return err.Error()
	}
	if answer.Message == "" {
		return cmp.Or(bareReason(answer.Response), err.Error())
	}
	words := []string{answer.Message}
	for _, detail := range answer.Errors {
		if detail.Message != "" {
			words = append(words, detail.Message)
		}
	}
	return strings.Join(words, ": ")
}

// bareReason reads an answer whose details are one string, of which the library keeps nothing.
func bareReason(resp *http.Response) string {
	if resp == nil || resp.Body == nil {
		return ""
	}
	var answer struct{ Message, Errors string }
	if json.Unmarshal(peek(resp), &answer) != nil || answer.Errors == "" {
		return ""
	}
	return answer.Message + ": " + answer.Errors
}

func status(err error) int {
	if answer, ok := errors.AsType[*github.ErrorResponse](err); ok && answer.Response != nil {
		return answer.Response.StatusCode
	}
	return 0
}

func gone(err error) bool {
	return status(err) == http.StatusNotFound || status(err) == http.StatusGone
}
