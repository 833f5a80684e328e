package app

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics are served without authentication, so no label names a repository or a person.
type metrics struct {
	handler      http.Handler
	deliveries   *prometheus.CounterVec
	runs         *prometheus.CounterVec
	publications *prometheus.CounterVec
	jobErrors    *prometheus.CounterVec
	cost         prometheus.Counter
	active       prometheus.Gauge
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help, label string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	return &metrics{
		handler:      promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		deliveries:   counter("autonom_deliveries_total", "Webhook deliveries, by what became of them.", "result"),
		runs:         counter("autonom_runs_total", "Finished runs, by verdict.", "verdict"),
		publications: counter("autonom_publications_total", "Closed runs, by where the card went.", "kind"),
		jobErrors:    counter("autonom_job_errors_total", "Failed attempts at a job, by its kind.", "job"),
		cost:         with.NewCounter(prometheus.CounterOpts{Name: "autonom_cost_usd_total", Help: "Metered model cost of finished runs."}),
		active:       with.NewGauge(prometheus.GaugeOpts{Name: "autonom_runs_active", Help: "Runs in progress."}),
	}
}
