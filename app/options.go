package app

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/riverqueue/river"

	"autonom/app/internal/gh"
	"autonom/loop"
)

// defaultWorkers is how many runs go on at once, unless Options says otherwise.
const defaultWorkers = 2

// Options configure an App.
type Options struct {
	DataDir       string // holds the database
	AppID         int64
	PrivateKey    []byte // PEM
	WebhookSecret string
	GitHubURL     string // the REST API's base URL; empty means github.com
	Workers       int    // runs at once; 0 means 2
	Runner        *loop.Runner
	Log           *slog.Logger // nil means slog's default
}

// Validate reports every setting that an App cannot start with. It does not
// look at Runner, so that it can be called before one is built.
func (o Options) Validate() error {
	var errs []error
	require := func(ok bool, problem string) {
		if !ok {
			errs = append(errs, errors.New(problem))
		}
	}
	require(strings.TrimSpace(o.WebhookSecret) != "",
		"the webhook secret is empty, so anyone could forge an event: set AUTONOM_WEBHOOK_SECRET to the App's webhook secret")
	require(o.AppID > 0, "there is no App ID: set AUTONOM_APP_ID to the number on the App's settings page")
	require(o.DataDir != "", "there is no data directory: set AUTONOM_DATA_DIR")
	require(o.Workers >= 0 && o.Workers <= river.QueueNumWorkersMax,
		fmt.Sprintf("the number of workers is out of range: use 1 to %d", river.QueueNumWorkersMax))
	_, err := gh.New(o.GitHubURL, o.AppID, o.PrivateKey)
	return errors.Join(append(errs, err)...)
}
