package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"autonom/app/internal/gh"
	"autonom/app/internal/store"
	"autonom/app/internal/viewer"
	"autonom/loop"
)

// The defaults of Options.
const (
	DefaultWorkers = 2
	DefaultSweep   = 5 * time.Minute
	DefaultLease   = store.DefaultLease
	DefaultDrain   = 20 * time.Second
)

// Options configure a Server.
type Options struct {
	DataDir       string // holds the database, unless DatabaseURL is set
	DatabaseURL   string // PostgreSQL's
	AppID         int64
	PrivateKey    []byte // PEM
	WebhookSecret string
	GitHubURL     string // the REST API's base URL; empty means github.com
	Workers       int    // runs at once; 0 means 2
	Runner        *loop.Runner
	Log           *slog.Logger // nil means slog's default

	// Worker makes a process that takes no webhooks. It needs DatabaseURL, and no WebhookSecret.
	Worker bool
	// ViewerToken opens the run viewer to the operator. ViewerURL is the server's public address,
	// and puts a link on each card that opens its run. With neither there is no viewer.
	ViewerToken, ViewerURL string
	// DailyCostUSD bounds the model spend of all repositories in a UTC day. 0 leaves it to their own limits.
	DailyCostUSD float64
	// Sweep is the time between two looks for missed events, Lease how long a silent process keeps
	// its work, and Drain how long runs may go on after a shutdown has begun. 0 means the default.
	Sweep, Lease, Drain time.Duration
}

func (o Options) withDefaults() Options {
	o.Workers, o.Sweep = cmp.Or(o.Workers, DefaultWorkers), cmp.Or(o.Sweep, DefaultSweep)
	o.Lease, o.Drain = cmp.Or(o.Lease, DefaultLease), cmp.Or(o.Drain, DefaultDrain)
	return o
}

// Validate reports every setting that a Server cannot start with. It does not
// look at Runner, so that it can be called before one is built.
func (o Options) Validate() error {
	var errs []error
	require := func(ok bool, problem string) {
		if !ok {
			errs = append(errs, errors.New(problem))
		}
	}
	require(!o.Worker || o.DatabaseURL != "",
		"a worker shares its work through PostgreSQL: set AUTONOM_DATABASE_URL. On one machine, `autonom serve` does the work itself")
	set := o.withDefaults()
	require(set.Sweep >= time.Second && set.Lease >= time.Second && set.Drain > 0, "a time is out of range: give --sweep and --lease at least 1s, and --drain more than 0")
	require(o.DailyCostUSD >= 0, "the daily budget is negative: give an amount in dollars, or 0 for none")
	require(o.Worker || strings.TrimSpace(o.WebhookSecret) != "",
		"the webhook secret is empty, so anyone could forge an event: set AUTONOM_WEBHOOK_SECRET to the App's webhook secret")
	require(o.AppID > 0, "there is no App ID: set AUTONOM_APP_ID to the number on the App's settings page")
	require(o.DataDir != "", "there is no data directory: set AUTONOM_DATA_DIR")
	require(o.Workers >= 0 && o.Workers <= river.QueueNumWorkersMax,
		fmt.Sprintf("the number of workers is out of range: use 1 to %d", river.QueueNumWorkersMax))
	_, err := gh.New(o.GitHubURL, o.AppID, o.PrivateKey, nil)
	return errors.Join(append(errs, err, o.viewerAccess().Validate())...)
}

func (o Options) viewerAccess() viewer.Access {
	return viewer.Access{Token: o.ViewerToken, URL: o.ViewerURL, PrivateKey: o.PrivateKey}
}
