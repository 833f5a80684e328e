package githubtest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
	"unicode/utf8"
)

// maxBodyChars is GitHub's limit on the text of a comment or pull request.
const maxBodyChars = 65536

const docsURL = "https://docs.github.com/rest"

type object = map[string]any

type reply struct {
	status int
	header http.Header
	body   []byte
}

func answer(status int, value any) reply {
	return reply{status, http.Header{"Content-Type": {"application/json; charset=utf-8"}}, encode(value)}
}

func failure(status int, message string) reply {
	return answer(status, object{"message": message, "documentation_url": docsURL, "status": fmt.Sprint(status)})
}

func notFound() reply { return failure(http.StatusNotFound, "Not Found") }

func badJSON() reply { return failure(http.StatusBadRequest, "Problems parsing JSON") }

// broken reports a failure of the stand-in itself, which no test may overlook.
func (c *call) broken(err error) reply {
	c.record("the stand-in failed: " + err.Error())
	return failure(http.StatusInternalServerError, "Server Error")
}

func invalid(detail object) reply {
	return answer(http.StatusUnprocessableEntity, object{
		"message": "Validation Failed", "errors": []object{detail}, "documentation_url": docsURL, "status": "422",
	})
}

func invalidField(resource, field, code string) reply {
	return invalid(object{"resource": resource, "field": field, "code": code})
}

func invalidBecause(resource, message string) reply {
	return invalid(object{"resource": resource, "code": "custom", "message": message})
}

func tooLong(body string) bool { return utf8.RuneCountInString(body) > maxBodyChars }

func bodyTooLong(resource string) reply {
	return invalidBecause(resource, fmt.Sprintf("Body is too long (maximum is %d characters)", maxBodyChars))
}

// decode reads the request's JSON. No body at all leaves into as it was.
func (c *call) decode(into any) bool {
	return len(c.body) == 0 || json.Unmarshal(c.body, into) == nil
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // only maps, slices and scalars reach here
	}
	return data
}

func nodeID(kind string, id any) string {
	return kind + "_" + base64.RawURLEncoding.EncodeToString(fmt.Append(nil, id))
}

// stamp renders a time as GitHub does, and the zero time as null.
func stamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

func nullIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}
