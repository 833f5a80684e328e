package config

import (
	"errors"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // for CRON_TZ on a host that has no zones

	"github.com/robfig/cron/v3"
	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
	"autonom/evidence/spec"
	"autonom/evidence/spec/strictyaml"
)

// maxSchedules bounds a repository's timed tasks.
const maxSchedules = 10

// A Schedule is a task that runs on a cron line.
type Schedule struct {
	Name string // safe in a branch's name
	Cron string
	Task string // Markdown, read like an issue's body
}

// Next gives the first time after now that the cron line names, which is in UTC unless it says otherwise.
func (s Schedule) Next(now time.Time) time.Time {
	times, err := parseCron(s.Cron)
	if err != nil {
		return time.Time{} // Load lets no such line through
	}
	return times.Next(now.UTC())
}

func parseCron(line string) (cron.Schedule, error) {
	bad := errors.New(`a cron line of five fields, such as "0 6 * * 1" for Mondays at 06:00 UTC`)
	if zoned := strings.Contains(line, "TZ="); zoned && !strings.Contains(line, " ") || strings.Contains(line, "@every") {
		return nil, bad
	}
	times, err := cron.ParseStandard(line)
	if err != nil || times.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, bad
	}
	return times, nil
}

var scheduleName = lazy.Compile(`^[A-Za-z0-9][\w-]{0,39}$`)

func readSchedules(to *[]Schedule) strictyaml.Reader {
	return strictyaml.List(to, maxSchedules, func(s *Schedule) strictyaml.Reader {
		return func(_ string, n *yaml.Node) error {
			err := strictyaml.Keys{
				"name": strictyaml.Parsed(&s.Name, func(text string) (string, error) {
					if !scheduleName.MatchString(text) {
						return "", errors.New("at most 40 letters, digits and hyphens, such as docs-drift")
					}
					return text, nil
				}),
				"cron": strictyaml.Parsed(&s.Cron, func(text string) (string, error) {
					_, err := parseCron(text)
					return text, err
				}),
				"task": strictyaml.Prose(&s.Task),
			}.Read("a schedule", n)
			switch {
			case err != nil:
				return err
			case s.Name == "" || s.Cron == "" || s.Task == "":
				return strictyaml.Errorf(n, "a schedule needs a name, a cron line and a task")
			case slices.ContainsFunc(*to, func(other Schedule) bool { return strings.EqualFold(other.Name, s.Name) }):
				return strictyaml.Errorf(n, "two schedules are named %q; rename one", s.Name)
			}
			if asked := spec.Read(s.Task).Questions; len(asked) > 0 {
				return strictyaml.Errorf(n, "the task of %q cannot be used: %s", s.Name, asked[0].Text)
			}
			return nil
		}
	})
}
