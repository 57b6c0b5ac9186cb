package worker

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"maps"
	"math/big"
	"slices"
	"strings"
	"sync"
	"time"
)

// A certificate has the fields of Sprig's.
type certificate struct{ Cert, Key string }

var certificates = [2]func() certificate{
	sync.OnceValue(func() certificate { return newCertificate(0) }),
	sync.OnceValue(func() certificate { return newCertificate(1) }),
}

// newCertificate makes the same one each time, since Ed25519 signs without chance.
func newCertificate(draw byte) certificate {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{draw}, ed25519.SeedSize))
	self := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "stand-in"}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	signed, _ := x509.CreateCertificate(nil, self, self, key.Public(), key) // of constants, which a test covers
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	return certificate{
		Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		Key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}
}

// StandIn returns what takes the place of the value of a live Secret's key.
func StandIn(key string, draw int) string {
	switch {
	case strings.HasSuffix(key, ".crt") || strings.HasSuffix(key, ".pem"):
		return certificates[draw]().Cert
	case strings.HasSuffix(key, ".key"):
		return certificates[draw]().Key
	case strings.HasSuffix(key, "json"):
		return []string{`{"auths":{}}`, `{"auths": {}}`}[draw]
	}
	return strings.Repeat("xy"[draw:draw+1], 16)
}

// standIns replace the functions whose result differs from run to run. Each gives a value that is valid wherever
// a real one may be, and that differs between the two draws.
func standIns(draw int, isUsed *bool) map[string]any {
	pick := func(first, second string) string {
		*isUsed = true
		return []string{first, second}[draw]
	}
	letters := func(count int) string { return strings.Repeat(pick("x", "y"), max(count, 0)) }
	signed := func(...any) certificate {
		*isUsed = true
		return certificates[draw]()
	}
	hash := func(string) string { return "$2a$10$" + letters(53) }
	functions := map[string]any{
		"randAlphaNum": letters, "randAlpha": letters, "randAscii": letters,
		"randNumeric": func(count int) string { return strings.Repeat(pick("1", "2"), max(count, 0)) },
		"randBytes":   func(count int) string { return base64.StdEncoding.EncodeToString([]byte(letters(count))) },
		"randInt":     func(least, above int) int { return least + len(pick("", "1"))*(above-1-least) },
		"uuidv4": func() string {
			return pick("aaaaaaaa-aaaa-4aaa-aaaa-aaaaaaaaaaaa", "bbbbbbbb-bbbb-4bbb-bbbb-bbbbbbbbbbbb")
		},
		"shuffle": func(text string) string {
			runes := []rune(text)
			if pick("", "reversed") != "" {
				slices.Reverse(runes)
			}
			return string(runes)
		},
		"now": func() time.Time {
			at, _ := time.Parse(time.RFC3339, pick("2030-01-01T01:01:01Z", "2041-12-22T22:22:22Z"))
			return at
		},
		"ago":           func(any) string { return pick("1s", "2s") },
		"bcrypt":        hash,
		"htpasswd":      func(user, password string, _ ...any) string { return user + ":" + hash(password) },
		"encryptAES":    func(_, _ string) string { return letters(44) },
		"genPrivateKey": func(string) string { return signed().Key },
		"buildCustomCert": func(cert, key string) certificate {
			decode := func(text string) string {
				plain, _ := base64.StdEncoding.DecodeString(text) // it may be a stand-in, and so is not judged
				return string(plain)
			}
			return certificate{decode(cert), decode(key)}
		},
		// Sprig gives these in the order of a Go map.
		"keys": func(all ...map[string]any) []string {
			keys := []string{}
			for _, fields := range all {
				keys = append(keys, slices.Sorted(maps.Keys(fields))...)
			}
			return keys
		},
		"values": func(fields map[string]any) []any {
			values := []any{}
			for _, key := range slices.Sorted(maps.Keys(fields)) {
				values = append(values, fields[key])
			}
			return values
		},
	}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		functions[name], functions[name+"WithKey"] = signed, signed
	}
	return functions
}
