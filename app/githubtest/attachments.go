package githubtest

// This file serves attachments as an Enterprise Server does for a private repository.
// The address in a text leads nowhere without a browser's session. The text's HTML has a signed one.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"
)

const (
	writtenAttachments = "/user-attachments/assets/"
	signedAttachments  = "/storage/user/1/files/"
)

// Attach uploads a file, and returns the address that a person would put in a text.
func (s *Server) Attach(content []byte) (address string) {
	s.locked(func() {
		id := fmt.Sprintf("00000000-0000-4000-8000-%012x", s.nextID())
		s.attachments[id] = content
		address = s.URL + writtenAttachments + id
	})
	return address
}

func (s *Server) signedAttachment(id string) string {
	return s.URL + signedAttachments + id + "?token=" + nodeID("signed", id)
}

func (c *call) serveAttachment() (rep reply, isAttachment bool) {
	dir, id := path.Split(c.req.URL.Path)
	switch {
	case dir != writtenAttachments && dir != signedAttachments:
		return rep, false
	case c.req.Header.Get("Authorization") != "":
		return c.violation("credential sent with a request for an attachment"), true
	case c.s.attachments[id] == nil || c.s.URL+c.req.URL.RequestURI() != c.s.signedAttachment(id):
		return plain(http.StatusNotFound, "Not Found"), true
	}
	return reply{status: http.StatusOK, body: c.s.attachments[id]}, true
}

// withHTML adds body_html to the texts in an answer, if the request's media type asks for that.
func (c *call) withHTML(rep reply) reply {
	if c.req.Header.Get("Accept") != "application/vnd.github.full+json" || rep.status != http.StatusOK {
		return rep
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(rep.body))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return c.broken(err)
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		fields, _ := item.(object)
		if body, ok := fields["body"].(string); ok {
			fields["body_html"] = c.s.render(body)
		}
	}
	rep.body = encode(value)
	return rep
}

func (s *Server) render(markdown string) string {
	for id := range s.attachments {
		markdown = strings.ReplaceAll(markdown, s.URL+writtenAttachments+id, s.signedAttachment(id))
	}
	var page strings.Builder
	_ = goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page) // A builder of strings does not fail.
	return page.String()
}
