package setup

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"unicode/utf8"

	"autonom/evidence/lazy"
)

// maxName is GitHub's limit on the characters in an App's name.
const maxName = 34

var login = lazy.Compile(`^\w[\w-]*$`)

// Validate reports what is wrong with the options, and sends no request.
func (o Options) Validate() error {
	_, hookErr := webhookAddress(o.WebhookURL)
	_, githubErr := o.registrar()
	errs := []error{hookErr, githubErr}
	if o.Org != "" && !login.MatchString(o.Org) {
		errs = append(errs, fmt.Errorf("--org is an organization's login as it stands in its address, not %q", o.Org))
	}
	if utf8.RuneCountInString(o.Name) > maxName {
		errs = append(errs, fmt.Errorf("GitHub allows %d characters in an App's name: shorten --name", maxName))
	}
	if o.Port < 0 || o.Port > 65535 {
		errs = append(errs, errors.New("--port is from 1 to 65535, or 0 for any free one"))
	}
	if o.Wait <= 0 || o.Wait > MaxWait {
		errs = append(errs, errors.New("--wait is more than 0 and at most 1h, which is all that GitHub allows"))
	}
	return errors.Join(errs...)
}

// webhookAddress gives a bare host the path at which the server listens.
func webhookAddress(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("--webhook-url is the address at which GitHub will reach `autonom serve`, such as https://HOST/webhook")
	}
	if ip := net.ParseIP(u.Hostname()); ip.IsLoopback() || ip.IsUnspecified() || strings.EqualFold(u.Hostname(), "localhost") {
		return nil, fmt.Errorf("GitHub cannot reach %s: give --webhook-url the public address of a proxy or tunnel in front of `autonom serve`", u.Host)
	}
	if strings.Trim(u.Path, "/") == "" {
		u.Path = "/webhook"
	}
	return u, nil
}

// manifest completes o.Manifest with the operator's addresses.
func (o Options) manifest(redirectURL string) (string, error) {
	hook, err := webhookAddress(o.WebhookURL)
	if err != nil {
		return "", err
	}
	var m map[string]any
	if err := json.Unmarshal([]byte(o.Manifest), &m); err != nil {
		return "", fmt.Errorf("reading the App's manifest: %w", err)
	}
	// No two Apps on one GitHub may share a name.
	suggested := fmt.Sprintf("%s-%s", m["name"], cmp.Or(o.Org, strings.ToLower(rand.Text()[:6])))
	m["name"] = cmp.Or(o.Name, suggested[:min(len(suggested), maxName)])
	m["url"], m["redirect_url"] = hook.Scheme+"://"+hook.Host, redirectURL
	m["hook_attributes"] = map[string]any{"url": hook.String(), "active": true}
	data, err := json.Marshal(m)
	return string(data), err
}

// settings is the path of the owner's Apps on GitHub's site.
func (o Options) settings() string {
	if o.Org == "" {
		return "/settings/apps"
	}
	return "/organizations/" + o.Org + "/settings/apps"
}
