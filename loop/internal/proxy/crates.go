package proxy

// This file holds all that is particular to Cargo's sparse index.

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"autonom/evidence/lazy"
)

const cratesConfig = "config.json"

// cratePath is where Cargo asks for a crate, under the address that our config.json gives it.
var cratePath = lazy.Compile(`^-/([\w-]+)/([\w.+-]+)/download$`)

type indexConfig struct {
	Downloads string `json:"dl"`
}

func (d download) serveCrates() error {
	if d.file.Path == cratesConfig {
		return json.NewEncoder(d.w).Encode(indexConfig{d.ownURL() + "/-"})
	}
	if m := cratePath.FindStringSubmatch(d.file.Path); m != nil {
		return d.keep(false, func(method string) (*http.Response, error) { return d.openCrate(method, m[1], m[2]) })
	}
	return d.pass(d.fromSources)
}

func (d download) openCrate(method, name, version string) (*http.Response, error) {
	resp, source, err := d.first(http.MethodGet, d.reg.Sources, &url.URL{Path: cratesConfig})
	if err != nil {
		return nil, err
	}
	page, err := readPage(resp)
	var config indexConfig
	if err != nil || json.Unmarshal(page, &config) != nil {
		return nil, errors.New("its config.json cannot be read")
	}
	if !strings.Contains(config.Downloads, "{") {
		config.Downloads += "/{crate}/{version}/download"
	}
	link, err := url.Parse(strings.NewReplacer("{crate}", name, "{version}", version).Replace(config.Downloads))
	if err != nil {
		return nil, errors.New("its config.json names no valid address")
	}
	file, ok := linked(source, link)
	if !ok {
		return nil, errors.New("its config.json names no safe address")
	}
	resp, _, err = d.first(method, []Source{file}, &url.URL{})
	return resp, err
}
