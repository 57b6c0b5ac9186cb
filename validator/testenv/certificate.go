package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// A Certificate is self-signed, and good for servers on loopback and for clients.
type Certificate struct {
	// PEM is the certificate, and so also the CA bundle that trusts it.
	PEM           []byte
	File, KeyFile string
}

// NewCertificate returns one that has nothing to do with any other.
func NewCertificate(t testing.TB) Certificate {
	t.Helper()
	return newCertificate(t, t.TempDir())
}

func newCertificate(t testing.TB, dir string) Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "testenv"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(0, 0, 7),
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		DNSNames:              []string{"localhost", "karmada-aggregated-apiserver.karmada-system.svc"},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := keyutil.MarshalPrivateKeyToPEM(key)
	must(t, err)
	certificate := Certificate{
		PEM:     pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}),
		File:    filepath.Join(dir, "tls.crt"),
		KeyFile: filepath.Join(dir, "tls.key"),
	}
	must(t, os.WriteFile(certificate.File, certificate.PEM, 0o600))
	must(t, os.WriteFile(certificate.KeyFile, private, 0o600))
	return certificate
}
