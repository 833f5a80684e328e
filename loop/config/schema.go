package config

import (
	"encoding/json"
	"maps"
)

// A shape is a JSON Schema.
type shape map[string]any

// Schema returns a JSON Schema of the config, for editors. Load has the last word: it also
// checks what a schema cannot, such as globs, cron lines and names that are used twice.
func Schema() []byte {
	text, _ := json.MarshalIndent(schema(), "", "  ") // plain values cannot fail
	return append(text, '\n')
}

func schema() shape {
	return mapping("A repository's policy for autonom. Every key is optional.", shape{
		"label":    scalar("The issue label that starts a run.").with("maxLength", maxName),
		"mode":     word("shadow runs and records, and writes nothing to GitHub.", "draft", "shadow"),
		"checks":   list("What runs on the base and on every change. With none, they are detected.", maxChecks, ref("check")),
		"setup":    list("Shell commands that prepare each checkout, with no network.", maxSetup, shape{"type": []string{"string", "number", "boolean"}}),
		"services": list("Servers that run beside each check.", maxServices, ref("service")),
		"env":      ref("env"),
		"tests":    globs("Globs of files that are tests, though no convention or runner says so."),
		"impact": typed("Names for parts of the repository, as glob: name or name: [globs].", "object").
			with("additionalProperties", list("An area's name, or its globs.", maxGlobs, shape{"type": []string{"string", "number"}})),
		"schedules":     list("Tasks that run at set times.", maxSchedules, ref("schedule")),
		"on_red_ci":     word("Whether a job that turns red on the default branch starts a task.", "ignore", "repair"),
		"exam":          boolean("Whether a builder's fix, feature or refactor is held to tests that another model call writes without seeing it."),
		"second_reader": boolean("Whether one more model call reads finished work. It can add up to five findings for review, and clear none."),
		"memory":        boolean("Whether builders get hints from earlier runs."),
		"model":         scalar("The model to use, from those that the operator allows."),
		"base":          scalar("The branch that issues and schedules start from; the default branch by default. An issue can name another."),
		"conventions": mapping("How a draft follows the repository's habits. By default they are read from the base.", shape{
			"format":    boolean("Whether the files that a builder changed are formatted."),
			"formatter": scalar("A command that rewrites the files named after it, in place of the detected formatters."),
			"titles":    word("Whether titles and commits follow Conventional Commits.", "plain", "conventional"),
			"sign_off":  boolean("Whether commits end in a Signed-off-by line."),
		}),
		"limits": mapping("When a run stops.", shape{
			"cycles":         whole("Build-and-check cycles in a run.", 1, maxCycles),
			"repeats":        whole("Stop at the same failure this many times in a row.", 1, maxCycles),
			"time":           duration("Wall time of a run"),
			"cost_usd":       dollars("Model spend of a run."),
			"daily_cost_usd": dollars("Model spend of the repository in a UTC day."),
			"task_cost_usd":  dollars("Model spend of all runs of one task; five times cost_usd by default."),
			"tokens":         whole("Tokens in a run, for models with no known price.", 1, maxTokens),
		}),
		"on_regression": word("Whether to go on after the first rollback of a cycle that broke a test.", "rollback", "stop"),
		"permissions": mapping("What a run may do.", shape{
			"protected":        globs("Globs of paths that a run may not change. Replaces the default, `.github/**`, and then even upkeep of them fails the gate. The config itself is always protected."),
			"new_dependencies": boolean("Whether a run may add a dependency."),
		}),
		"publish": mapping("How work is handed over.", shape{
			"unchanged": word("Where the card goes when a run changed nothing, or a bump needed no repair.", "draft", "comment"),
			"ci":        word("hold marks autonom's commits so that CI skips them. By default CI is held where it has secrets, a writing token or a self-hosted runner.", "run", "hold"),
		}),
		"verify": mapping("The App's check on other people's pull requests.", shape{
			"pulls":    word("asked checks those with the label or the command /autonom verify.", "asked", "all"),
			"exam_for": list("Logins whose pull requests get the exam unasked, which costs model calls.", maxAccounts, shape{"type": "string", "pattern": login.String()}),
		}),
		"bumps": mapping("Dependency bumps.", shape{
			"accounts": list("Logins whose pull requests are bumps. [] turns bumps off.", maxAccounts, shape{"type": "string", "pattern": login.String()}),
		}),
	}).with("$schema", "http://json-schema.org/draft-07/schema#").with("title", Path).with("definitions", definitions())
}

func definitions() shape {
	var oneKind []shape
	for _, kind := range []string{"run", "test", "command", "http", "file", "symbol"} {
		oneKind = append(oneKind, shape{"required": []string{kind}})
	}
	return shape{
		"check": mapping("A shell command, or one criterion.", shape{
			"name":    scalar("Unique among the checks.").with("maxLength", maxName),
			"run":     scalar("A shell command."),
			"dir":     scalar("A directory in the repository; the root by default."),
			"timeout": duration("How long the check may take (10 minutes by default, and 2 for http)"),
			"junit":   scalar("A glob, from dir, of the JUnit XML files that run writes."),
			"paths":   globs("Globs from the repository's root. The check runs only for a change that touches one."),
			"env":     ref("env"),
			"test":    scalar("This test runs and passes."),
			"command": scalar("This command exits 0."),
			"output":  scalar("The command's output has this text, or matches regex:EXPRESSION."),
			"http": mapping("A server starts and answers.", shape{
				"start":  scalar("The command that runs the server."),
				"url":    scalar("A loopback address, such as http://127.0.0.1:8080/health."),
				"status": whole("200 by default.", 100, 599),
				"body":   scalar("The body has this text, or matches regex:EXPRESSION."),
			}).with("required", []string{"start", "url"}),
			"file":    scalar("This file exists."),
			"matches": scalar("The file has this text, or matches regex:EXPRESSION."),
			"lacks":   scalar("The file lacks this text, or does not match regex:EXPRESSION."),
			"symbol":  scalar("This name is declared."),
			"in":      scalar("The file or directory that declares the symbol."),
		}).with("type", "object").with("oneOf", oneKind).with("dependencies", map[string][]string{
			"junit": {"run"}, "output": {"command"}, "matches": {"file"}, "lacks": {"file"}, "in": {"symbol"},
		}),
		"service": shape{"anyOf": []shape{
			{"enum": []string{Postgres, "postgresql"}},
			mapping("A server. postgres is built in, and needs no run.", shape{
				"name":    scalar("One word, unique.").with("pattern", serviceName.String()),
				"run":     scalar("The command that starts it."),
				"ready":   scalar("A command that exits 0 once it can be used."),
				"port":    whole("A loopback port that listens once it can be used. With neither port nor ready, the check starts after 250 ms.", 1024, 65535),
				"timeout": duration("How long it may take to get ready (1 minute by default)"),
				"env":     ref("env"),
			}).with("type", "object").with("required", []string{"name"}),
		}},
		"schedule": mapping("A task that runs on a cron line.", shape{
			"name": scalar("Letters, digits and hyphens.").with("pattern", scheduleName.String()),
			"cron": scalar("Five fields, such as 0 6 * * 1, or @daily. It is in UTC unless it starts with a zone, as CRON_TZ=Europe/Paris."),
			"task": scalar("Markdown, read like an issue's body."),
		}).with("type", "object").with("required", []string{"name", "cron", "task"}),
		"env": typed("Variables, as NAME: value.", "object").with("maxProperties", maxVariables).
			with("propertyNames", shape{"pattern": variableName.String(), "not": shape{"pattern": "^(PATH$|AUTONOM_)"}}).
			with("additionalProperties", scalar("The variable's value.")),
	}
}

func (s shape) with(keyword string, value any) shape {
	s = maps.Clone(s)
	s[keyword] = value
	return s
}

// typed allows null too, since a key with no value keeps its default.
func typed(about string, types ...string) shape {
	return shape{"description": about, "type": append(types, "null")}
}

func ref(name string) shape { return shape{"$ref": "#/definitions/" + name} }

func scalar(about string) shape { return typed(about, "string", "number", "boolean") }

func word(about string, words ...any) shape {
	return shape{"description": about, "enum": append(words, nil)}
}

func boolean(about string) shape { return word(about, true, false, "yes", "no", "on", "off") }

func mapping(about string, keys shape) shape {
	return typed(about, "object").with("properties", keys).with("additionalProperties", false)
}

// list allows a lone item without brackets.
func list(about string, limit int, item shape) shape {
	return shape{"description": about, "anyOf": []shape{{"type": []string{"array", "null"}, "items": item, "maxItems": limit}, item}}
}

func globs(about string) shape {
	return list(about, maxGlobs, shape{"type": "string", "maxLength": maxGlob})
}

func whole(about string, low, high int64) shape {
	return typed(about, "integer").with("minimum", low).with("maximum", high)
}

func dollars(about string) shape {
	return typed(about, "number").with("exclusiveMinimum", 0).with("maximum", maxCostUSD)
}

func duration(about string) shape {
	return typed(about+", with its unit, from 1s to 24h.", "string").with("pattern", `^([0-9.]+ *(h|m|s|ms) *)+$`)
}
