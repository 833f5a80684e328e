package proxy

import (
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode"
)

func isHTTP(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

// withoutURL drops the address from a client's error, since a user name, path or query may be a secret.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

func copyHeaders(to, from http.Header, names ...string) {
	for _, name := range names {
		for _, value := range from.Values(name) {
			to.Add(name, value)
		}
	}
}

// maxMessageRunes bounds a Fault's message.
const maxMessageRunes = 400

func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	return string(line[:min(len(line), maxMessageRunes)])
}

func networkFault(err error) Fault {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return Fault{Message: "calling the model service: " + withoutURL(err).Error(), Permanent: untrusted}
}
