package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"autonom/app/internal/gh"
	"autonom/app/server"
	"autonom/deploy"
	"autonom/evidence/lazy"
	"autonom/loop/doctor"
)

type inspection struct {
	github *gh.Client
	tell   func(doctor.Diagnosis)
}

func (d inspection) say(subject string, health doctor.Health, what, fix string) {
	d.tell(doctor.Diagnosis{Subject: subject, Health: health, What: what, Fix: fix})
}

// Doctor tries the App in o on the repository that doctor.Examine visited, and tells of each thing in turn.
// fullName, as OWNER/NAME, replaces the visit's remotes. It changes nothing on GitHub, and its one token can only read.
func Doctor(ctx context.Context, o server.Options, visit doctor.Visit, fullName string, tell func(doctor.Diagnosis)) {
	d := inspection{tell: tell}
	if o.AppID == 0 && len(o.PrivateKey) == 0 {
		d.say("app", doctor.Warning, "no App is configured", "Local commands and the Action need none. For a server, run `autonom setup`.")
		return
	}
	names := []string{fullName}
	if fullName == "" {
		names = visit.Remotes
	}
	base := ""
	if app, ok := d.credentials(ctx, o); ok {
		granted, session := d.installation(ctx, app, names)
		d.access(app, granted)
		base = d.protection(ctx, session)
	}
	d.workflows(visit, base)
}

func (d *inspection) credentials(ctx context.Context, o server.Options) (app gh.Access, ok bool) {
	var err error
	if o.AppID <= 0 {
		d.say("app", doctor.Failure, "there is a private key, but no App ID", "Set AUTONOM_APP_ID to the number on the App's settings page.")
		return app, false
	}
	if d.github, err = gh.New(o.GitHubURL, o.AppID, o.PrivateKey, nil); err != nil {
		what, fix, _ := strings.Cut(err.Error(), ": set ")
		d.say("app", doctor.Failure, what, "Set "+fix+".")
		return app, false
	}
	app, err = d.github.Access(ctx)
	switch {
	case gh.Unauthorised(err):
		d.say("app", doctor.Failure, fmt.Sprintf("GitHub does not accept App %d with this key: %s", o.AppID, gh.Reason(err)),
			"Check AUTONOM_APP_ID, AUTONOM_PRIVATE_KEY_FILE and AUTONOM_GITHUB_URL against the App's settings page, and this machine's clock.")
	case err != nil:
		d.say("app", doctor.Failure, "GitHub could not be asked: "+gh.Reason(err), "Check the network and AUTONOM_GITHUB_URL, then try again.")
	case strings.TrimSpace(o.WebhookSecret) == "":
		d.say("app", doctor.Warning, "GitHub accepts the key of "+app.Name+", but no webhook secret is set", "Set AUTONOM_WEBHOOK_SECRET: `autonom serve` does not start without it.")
	default:
		d.say("app", doctor.Healthy, "GitHub accepts the key of "+app.Name, "")
	}
	return app, err == nil
}

// ownerAndName matches OWNER/NAME alone, or at the end of an address that has a host.
var ownerAndName = lazy.Compile(`^(?:[^/]+://[^/]+/(?:.*/)?|[^/]+:/?)?(\w[\w-]*)/([\w.-]+?)(?:\.git)?/?$`)

// installation finds the first of the addresses that has the App. Without one, granted is the App's own.
func (d inspection) installation(ctx context.Context, app gh.Access, addresses []string) (granted gh.Access, session *gh.Session) {
	var tried []string
	for _, address := range addresses {
		m := ownerAndName.FindStringSubmatch(address)
		if m == nil {
			continue
		}
		name := m[1] + "/" + m[2]
		switch granted, session, err := d.github.Installation(ctx, m[1], m[2]); {
		case errors.Is(err, gh.ErrNotInstalled):
			tried = append(tried, name)
		case err != nil:
			d.say("installed", doctor.Failure, "GitHub could not be asked about "+name+": "+gh.Reason(err), "Try again.")
			return app, nil
		case granted.Suspended:
			d.say("installed", doctor.Failure, "the App is suspended on "+name, "Unsuspend it at "+granted.Page)
			return granted, nil
		default:
			d.say("installed", doctor.Healthy, "on "+name, "")
			return granted, session
		}
	}
	if len(tried) == 0 {
		d.say("installed", doctor.Warning, "not known, since no remote names a GitHub repository", "Pass `--github-repo OWNER/NAME`.")
	} else {
		d.say("installed", doctor.Failure, "the App is not installed on "+strings.Join(tried, " or "), "Install it at "+app.Page+"/installations/new")
	}
	return app, nil
}

// optionalPermissions are those without which cards only say that CI was not read, or a merge queue gets no check.
var optionalPermissions = []string{"actions", "checks", "merge_queues", "statuses"}

// access compares what is granted with the manifest from which `autonom setup` makes an App.
func (d inspection) access(app, granted gh.Access) {
	var wanted struct {
		Permissions map[string]string `json:"default_permissions"`
		Events      []string          `json:"default_events"`
	}
	if err := json.Unmarshal([]byte(deploy.AppManifest), &wanted); err != nil {
		d.say("permissions", doctor.Failure, "the built-in manifest cannot be read: "+err.Error(), "Build autonom again.")
		return
	}
	rank := func(level string) int { return slices.Index([]string{"read", "write", "admin"}, level) }
	var missing, surplus []string
	health, fix := doctor.Warning, "The App asks for this already. Accept the request at "+granted.Page
	for _, name := range slices.Sorted(maps.Keys(wanted.Permissions)) {
		level := wanted.Permissions[name]
		if rank(granted.Permissions[name]) >= rank(level) {
			continue
		}
		missing = append(missing, name+": "+level)
		if !slices.Contains(optionalPermissions, name) {
			health = doctor.Failure
		}
		if rank(app.Permissions[name]) < rank(level) {
			fix = "Add this under Permissions & events in the App's settings, then accept the change for the installation."
		}
	}
	for _, name := range slices.Sorted(maps.Keys(granted.Permissions)) {
		if level := granted.Permissions[name]; rank(level) > rank(wanted.Permissions[name]) {
			surplus = append(surplus, name+": "+level)
		}
	}
	switch {
	case len(missing) > 0 && health == doctor.Warning:
		d.say("permissions", health, "CI cannot be fully followed without "+strings.Join(missing, ", "), fix)
	case len(missing) > 0:
		d.say("permissions", health, "the App lacks "+strings.Join(missing, ", "), fix)
	case len(surplus) == 0:
		d.say("permissions", doctor.Healthy, "all that are needed, and no more", "")
	}
	if len(surplus) > 0 {
		d.say("permissions", doctor.Warning, "the App has more than it needs: "+strings.Join(surplus, ", "), "Remove this in the App's settings, so that a leaked key can do less.")
	}

	if unheard := slices.DeleteFunc(wanted.Events, func(e string) bool { return slices.Contains(granted.Events, e) }); len(unheard) > 0 {
		d.say("events", doctor.Warning, "the App does not get "+strings.Join(unheard, ", "),
			"Subscribe under Permissions & events in the App's settings. Until then, these are noticed late or never.")
	} else {
		d.say("events", doctor.Healthy, "all that are needed", "")
	}
}

// protection returns the default branch's name, if that could be read.
func (d inspection) protection(ctx context.Context, session *gh.Session) (branch string) {
	if session == nil {
		d.say("protection", doctor.NotTried, "not tried without an installation", "")
		return ""
	}
	var found gh.Protection
	repo, err := session.Repository(ctx)
	branch = repo.DefaultBranch
	if err == nil {
		found, err = session.Protection(ctx, branch)
	}
	const fix = "Add a ruleset that requires an approving review on the default branch, and keep the App off its bypass list."
	switch {
	case err != nil:
		d.say("protection", doctor.Warning, "not known: "+gh.Reason(err), fix)
	case found.Reviewed:
		d.say("protection", doctor.Healthy, "a ruleset guards "+branch+"; its bypass list was not read", "")
	case found.Classic:
		d.say("protection", doctor.Healthy, branch+" has branch protection; the App cannot read whether that requires a review", "")
	default:
		d.say("protection", doctor.Warning, branch+" is not protected by a required review, so the App's key could change it", fix)
	}
	return branch
}
