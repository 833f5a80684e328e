package app

import (
	"context"

	"autonom/app/internal/gh"
)

// commentOnce posts a comment unless the one with this name is already there.
// After an attempt whose outcome is unknown, it looks before it posts again.
func (a *App) commentOnce(ctx context.Context, session *gh.Session, number int, name, text string) error {
	write, err := a.store.Intend(ctx, name, "")
	if err != nil || write.Done {
		return err
	}
	marker := "<!-- autonom:comment " + name + " -->"
	posted := false
	if write.Tried {
		if posted, err = session.Commented(ctx, number, marker); err != nil {
			return err
		}
	}
	if !posted {
		if err := session.Comment(ctx, number, text+"\n\n"+marker); err != nil {
			return err
		}
	}
	return a.store.Wrote(ctx, name)
}
