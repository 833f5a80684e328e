package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// The App's name, and the account that it acts as.
const (
	AppSlug  = "autonom"
	BotLogin = AppSlug + "[bot]"
)

// appJWT is what a route needs if the App calls it as itself.
const appJWT = "app"

// maxJWTLifetime is how far ahead GitHub lets a JWT expire.
const maxJWTLifetime = 10 * time.Minute

var appRoutes = []route{
	{"GET /app", appJWT, getApp},
	{"POST /app/installations/{installation_id}/access_tokens", appJWT, createToken},
	{"DELETE /installation/token", "", revokeToken},
}

var appEvents = []string{
	"check_run", "check_suite", "issues", "issue_comment", "merge_group", "pull_request",
	"pull_request_review", "pull_request_review_comment", "push", "repository", "status",
}

// appKey is shared by all servers of a process, since making one is slow.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

func encodeKey(key *rsa.PrivateKey) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
}

// authenticate says what is wrong with the call's credential, if anything.
func (c *call) authenticate(needs string) (problem string) {
	scheme, secret, _ := strings.Cut(c.req.Header.Get("Authorization"), " ")
	bearer := strings.EqualFold(scheme, "bearer")
	switch {
	case secret == "":
		return "Requires authentication"
	case needs == appJWT && bearer:
		return c.s.checkJWT(secret)
	case needs == appJWT:
		return "A JSON web token could not be decoded"
	}
	c.token = c.s.liveToken(secret)
	if c.token == nil || !bearer && !strings.EqualFold(scheme, "token") {
		return "Bad credentials"
	}
	return ""
}

func (s *Server) checkJWT(raw string) (problem string) {
	var claims struct {
		jwt.RegisteredClaims
		Issuer any `json:"iss"` // GitHub takes a number too
	}
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation(), jwt.WithJSONNumber())
	_, err := parser.ParseWithClaims(raw, &claims, func(*jwt.Token) (any, error) {
		key, err := appKey()
		return key.Public(), err
	})
	now := time.Now()
	switch {
	case err != nil:
		return "A JSON web token could not be decoded"
	case fmt.Sprint(claims.Issuer) != fmt.Sprint(s.AppID):
		return "'Issuer' claim ('iss') must be the App's id"
	case claims.IssuedAt == nil || claims.IssuedAt.After(now):
		return "'Issued at' claim ('iat') must be a time in the past"
	case claims.ExpiresAt == nil || !claims.ExpiresAt.After(now):
		return "'Expiration time' claim ('exp') must be a time in the future"
	case claims.ExpiresAt.After(now.Add(maxJWTLifetime)):
		return "'Expiration time' claim ('exp') is too far in the future"
	}
	return ""
}

func getApp(c *call) reply { return answer(http.StatusOK, c.s.appJSON(AppSlug)) }

// appID also numbers the other apps, which report checks.
func (s *Server) appID(slug string) int64 {
	if slug == AppSlug {
		return s.AppID
	}
	return s.user(s.botOf(slug)).id
}

func (s *Server) appJSON(slug string) object {
	id := s.appID(slug)
	return object{
		"id": id, "node_id": nodeID("A", id), "slug": slug, "name": slug, "description": nil,
		"owner": s.userJSON(s.user(appOwner)), "external_url": s.URL, "html_url": s.URL + "/apps/" + slug,
		"created_at": stamp(s.started), "updated_at": stamp(s.started), "permissions": s.granted, "events": appEvents,
	}
}
