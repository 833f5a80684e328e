// Package metrics counts what a process does. They are served without authentication, so no label names a repository or a person.
package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"autonom/app/internal/store"
)

// Metrics are one process's. The help text of each says what it counts.
type Metrics struct {
	Deliveries, Runs, Publications, JobErrors *prometheus.CounterVec
	Cost, Resumed, LeasesLost, RateLimits     prometheus.Counter
	Active, Swept                             prometheus.Gauge
	Seconds                                   prometheus.Histogram

	registry *prometheus.Registry
}

// New returns metrics that are all zero.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	with := promauto.With(registry)
	labelled := func(name, help, label string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	return &Metrics{
		Deliveries:   labelled("autonom_deliveries_total", "Webhook deliveries, by what became of them.", "result"),
		Runs:         labelled("autonom_runs_total", "Finished runs, by verdict.", "verdict"),
		Publications: labelled("autonom_publications_total", "Closed runs, by where the card went.", "kind"),
		JobErrors:    labelled("autonom_job_errors_total", "Failed attempts at a job, by its kind.", "job"),
		Cost:         counter("autonom_cost_usd_total", "Metered model cost of finished runs."),
		Resumed:      counter("autonom_runs_resumed_total", "Runs that were taken up after an interruption."),
		LeasesLost:   counter("autonom_leases_lost_total", "Jobs that this process was too slow to keep."),
		RateLimits:   counter("autonom_rate_limited_total", "Jobs that had to wait for GitHub's rate limit."),
		Swept:        gauge("autonom_last_sweep_timestamp_seconds", "When this process last completed a sweep."),
		Active:       gauge("autonom_runs_active", "Runs in progress."),
		Seconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "autonom_run_seconds", Help: "Wall time of finished runs.", Buckets: prometheus.ExponentialBuckets(15, 2, 9),
		}),
		registry: registry,
	}
}

// Handler serves the metrics, with those of the process and the backlog in a database. It may be called once.
func (m *Metrics) Handler(db *store.Store, paused func() bool) http.Handler {
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), backlog{db, paused})
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// backlog reports what the database says of all processes. It is silent while that does not answer.
type backlog struct {
	store  *store.Store
	paused func() bool
}

var (
	backlogSize = prometheus.NewDesc("autonom_backlog", "Work that is not done, on all workers.", []string{"state"}, nil)
	backlogAge  = prometheus.NewDesc("autonom_oldest_run_seconds", "Age of the oldest run that is not yet published.", nil, nil)
	pausedDesc  = prometheus.NewDesc("autonom_paused", "1 while all work is paused.", nil, nil)
)

func (backlog) Describe(descs chan<- *prometheus.Desc) {
	descs <- backlogSize
	descs <- backlogAge
	descs <- pausedDesc
}

func (b backlog) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	work, err := b.store.Backlog(ctx)
	if err != nil {
		return
	}
	for state, n := range map[string]int{"events": work.Events, "queued": work.Queued, "running": work.Running, "unpublished": work.Finished} {
		to <- prometheus.MustNewConstMetric(backlogSize, prometheus.GaugeValue, float64(n), state)
	}
	var age, paused float64
	if !work.Oldest.IsZero() {
		age = time.Since(work.Oldest).Seconds()
	}
	if b.paused() {
		paused = 1
	}
	to <- prometheus.MustNewConstMetric(backlogAge, prometheus.GaugeValue, age)
	to <- prometheus.MustNewConstMetric(pausedDesc, prometheus.GaugeValue, paused)
}
