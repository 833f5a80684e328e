// Package app is autonom on GitHub: event → task → run → draft pull request.
//
// Imports point down this list:
//
//	app                     what commands need beside a server: its history, its pause, its diagnosis
//	server, action          the two hosts
//	internal/worker         joins the steps to the queue; begin here
//	internal/intake         webhooks and sweeps → events
//	internal/reconcile      an event → what GitHub says now → the task's decisions
//	internal/execute        a stored run → the loop → a record
//	internal/publish        every write to GitHub
//	internal/ci             the repository's own CI
//	internal/checkpoint     a run's commits and calls, in the database
//	internal/remote         a repository's API and git objects together
//	internal/thread         what people have said around a task
//	internal/gh, store      the client; the database and its queue
//	internal/task           a task's kind and state, and what an event or a command does to them, without effects
package app
