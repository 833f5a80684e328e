package conform

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"autonom/app/githubtest"
)

// maxErrorChars cuts a mismatch's text, which can quote a whole schema.
const maxErrorChars = 600

type description struct{ doc *openapi3.T }

var descriptions sync.Map // path to func() (description, error)

// load reads a description once per process.
func load(path string) (description, error) {
	once, _ := descriptions.LoadOrStore(path, sync.OnceValues(func() (description, error) {
		doc, err := openapi3.NewLoader().LoadFromFile(path)
		if err != nil {
			return description{}, fmt.Errorf("loading %s: %w", path, err)
		}
		return description{doc}, nil
	}))
	return once.(func() (description, error))()
}

func (d description) validate(x githubtest.Exchange) error {
	item := d.doc.Paths.Value(x.Route)
	if item == nil || item.GetOperation(x.Request.Method) == nil {
		return fmt.Errorf("the API description has no %s %s", x.Request.Method, x.Route)
	}
	operation := item.GetOperation(x.Request.Method)

	ctx := context.Background()
	req, body := x.Request.Clone(ctx), x.RequestBody
	// ghinstallation posts null when it has no token options, and GitHub takes that for no fields.
	if string(bytes.TrimSpace(body)) == "null" {
		body = []byte("{}")
	}
	req.Body, req.ContentLength = http.NoBody, int64(len(body))
	if len(body) > 0 {
		req.Body = io.NopCloser(bytes.NewReader(body))
	} else {
		req.Header.Del("Content-Type") // or the validator would parse the missing body
	}
	options := &openapi3filter.Options{SkipSettingDefaults: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
	input := &openapi3filter.RequestValidationInput{
		Request: req, PathParams: x.Params, Options: options,
		Route: &routers.Route{Spec: d.doc, Path: x.Route, PathItem: item, Method: req.Method, Operation: operation},
	}
	return errors.Join(
		mismatch("request", openapi3filter.ValidateRequest(ctx, input)),
		mismatch("response", openapi3filter.ValidateResponse(ctx, &openapi3filter.ResponseValidationInput{
			RequestValidationInput: input, Options: options,
			Status: x.Status, Header: x.Header, Body: io.NopCloser(bytes.NewReader(x.ResponseBody)),
		})),
	)
}

func mismatch(side string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the %s does not fit the API description: %.*s", side, maxErrorChars, err.Error())
}
