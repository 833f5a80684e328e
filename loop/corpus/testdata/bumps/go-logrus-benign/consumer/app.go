package consumer

import (
	"strings"

	"github.com/sirupsen/logrus"
)

// Audit gives the log line for an action.
func Audit(user, action string) string {
	var out strings.Builder
	log := logrus.New()
	log.SetOutput(&out)
	log.SetFormatter(&logrus.JSONFormatter{DisableTimestamp: true})
	log.WithField("user", user).Info(action)
	return strings.TrimSpace(out.String())
}
