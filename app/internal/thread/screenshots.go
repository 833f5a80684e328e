package thread

// This file fetches the images that the texts show.

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"autonom/app/internal/gh"
	"autonom/evidence"
	"autonom/evidence/lazy"
)

// maxScreenshots is how many attachments a run tries to download.
const maxScreenshots = 8

var (
	// formats are those that the model services take, with the endings of their files.
	formats = map[string]string{"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp"}
	// uploadID is in an attachment's address both as it is written and as GitHub signs it.
	uploadID = lazy.Compile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// An album holds the signed addresses of the images under issues, by the issues' numbers.
type album map[int][]string

func (r *Reader) readScreenshots(ctx context.Context, sources []source) (shots []evidence.Screenshot, err error) {
	signed, seen, tried := album{}, map[string]bool{}, 0
	for _, from := range sources {
		images, links := addressesIn(render(from.text))
		for _, address := range slices.Concat(images, links) {
			isImage := slices.Contains(images, address)
			if seen[address] || !isImage && !strings.Contains(address, "/user-attachments/") {
				continue
			}
			seen[address] = true
			if !isImage {
				r.Omit("attachment", "other than an image")
				continue
			}
			if tried == maxScreenshots {
				r.Omit("image", fmt.Sprintf("beyond the first %d", maxScreenshots))
				continue
			}
			download, err := r.sign(ctx, signed, from.on, address)
			if err != nil {
				return nil, err
			}
			data, err := r.repo.Download(ctx, download)
			if !errors.Is(err, gh.ErrNoAttachment) {
				tried++
			}
			ending := formats[http.DetectContentType(data)]
			if why := whyNoScreenshot(err, ending); why != "" {
				r.Omit("image", why)
				continue
			}
			r.Screenshots++
			file := fmt.Sprintf("screenshot-%d%s", r.Screenshots, ending)
			shots = append(shots, evidence.Screenshot{File: file, Address: address, Data: data, KnowsChange: from.knowsChange})
		}
	}
	return shots, ctx.Err()
}

func whyNoScreenshot(err error, ending string) string {
	switch {
	case errors.Is(err, gh.ErrNoAttachment):
		return "not among GitHub's attachments"
	case errors.Is(err, gh.ErrTooLarge):
		return fmt.Sprintf("over %d MiB", gh.MaxAttachment>>20)
	case err != nil:
		return refused
	case ending == "":
		return "in a format other than PNG, JPEG, GIF or WebP"
	}
	return ""
}

// sign gives the address under which GitHub itself shows an image on an issue, or else the one that was written.
func (r *Reader) sign(ctx context.Context, signed album, number int, written string) (string, error) {
	id := uploadID.FindString(written)
	if id == "" || number == 0 {
		return written, nil
	}
	if signed[number] == nil {
		pages, err := r.repo.Rendered(ctx, number)
		if err != nil && !gh.Refused(err) {
			return "", err
		}
		signed[number] = []string{}
		for _, page := range pages {
			images, _ := addressesIn(page)
			signed[number] = append(signed[number], images...)
		}
	}
	for _, address := range signed[number] {
		if uploadID.FindString(address) == id && r.repo.IsAttachment(address) {
			return address, nil
		}
	}
	return written, nil
}

// render gives Markdown as HTML, which is only searched and never shown.
func render(markdown string) string {
	var page strings.Builder
	converter := goldmark.New(goldmark.WithExtensions(extension.Linkify), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	_ = converter.Convert([]byte(markdown), &page) // A builder of strings does not fail.
	return page.String()
}

// addressesIn lists the sources of a page's images, and the targets of its links and videos.
func addressesIn(page string) (images, links []string) {
	tokens := html.NewTokenizer(strings.NewReader(page))
	for tokens.Next() != html.ErrorToken {
		tag := tokens.Token()
		for _, attribute := range tag.Attr {
			switch tag.Data + " " + attribute.Key {
			case "img src":
				images = append(images, attribute.Val)
			case "a href", "video src":
				links = append(links, attribute.Val)
			}
		}
	}
	return images, links
}
