package sandbox

import (
	"path/filepath"
	"slices"
)

// userName is the name of the sandbox's user, whatever its number.
const userName = "autonom"

// systemPaths are the patterns of all that every command sees of the host, read-only.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
	"/etc/ld.so.cache", "/etc/ld-musl-*", "/etc/alternatives", "/etc/localtime", "/etc/os-release",
	"/etc/protocols", "/etc/services", "/etc/mime.types", "/etc/python3*", "/etc/java*",
	"/etc/maven/m2.conf", "/etc/maven/logging",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates/extracted",
	"/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/ca-trust/extracted", "/etc/crypto-policies",
}

// Provided reports whether every sandbox has the host's path at the same place, with no Mount.
func Provided(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if slices.ContainsFunc(systemPaths, func(pattern string) bool {
			ok, _ := filepath.Match(pattern, path)
			return ok
		}) {
			return true
		}
	}
	return false
}
