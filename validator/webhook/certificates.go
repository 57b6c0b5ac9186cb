package webhook

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"sync"
	"time"
)

// certificateAge is how long the files are taken not to have changed.
const certificateAge = time.Second

// certificates follows the files of the server's key pair and of its clients' CA.
type certificates struct {
	options Options

	mu     sync.Mutex
	config *tls.Config
	read   time.Time
	broken bool
}

func (c *certificates) load() error {
	c.read = time.Now()
	pair, err := tls.LoadX509KeyPair(c.options.CertFile, c.options.KeyFile)
	if err != nil {
		return fmt.Errorf("read the certificate %s and its key %s: %w", c.options.CertFile, c.options.KeyFile, err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	if file := c.options.ClientCAFile; file != "" {
		bundle, err := os.ReadFile(file)
		if err != nil {
			return fmt.Errorf("read the client CA: %w", err)
		}
		// Probes come with no certificate, so it is /validate that insists on one.
		config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
		if !config.ClientCAs.AppendCertsFromPEM(bundle) {
			return fmt.Errorf("read the client CA: %s holds no certificate in PEM", file)
		}
	}
	c.config = config
	return nil
}

// serverConfig keeps the last good files, since a renewal may replace the certificate before the key.
func (c *certificates) serverConfig() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if time.Since(c.read) > certificateAge {
			err := c.load()
			if err != nil && !c.broken {
				c.options.Log.Warn("keeping the last good certificates", "error", err)
			}
			c.broken = err != nil
		}
		return c.config, nil
	}}
}
