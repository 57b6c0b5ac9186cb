package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
)

// certificates are the server's key pair and its clients' CA. While a file cannot be read, the last good one serves.
type certificates struct {
	controller *dynamiccertificates.DynamicServingCertificateController
	files      []dynamiccertificates.ControllerRunner
}

func loadCertificates(options Options) (*certificates, error) {
	pair, err := dynamiccertificates.NewDynamicServingContentFromFiles("serving", options.CertFile, options.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("read the certificate %s and its key %s: %w; both must be in PEM",
			options.CertFile, options.KeyFile, err)
	}
	c := &certificates{files: []dynamiccertificates.ControllerRunner{pair}}
	config := &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	var clientCA dynamiccertificates.CAContentProvider
	if options.ClientCAFile != "" {
		bundle, err := dynamiccertificates.NewDynamicCAContentFromFile("client-ca", options.ClientCAFile)
		if err != nil {
			return nil, fmt.Errorf("read the client CA: %w", err)
		}
		// Probes come with no certificate, so it is /validate that insists on one.
		config.ClientAuth, clientCA, c.files = tls.VerifyClientCertIfGiven, bundle, append(c.files, bundle)
	}
	c.controller = dynamiccertificates.NewDynamicServingCertificateController(config, clientCA, pair, nil, nil)
	return c, c.controller.RunOnce()
}

// follow returns a config that takes up changes to the files until ctx ends.
// It polls, since the library's own loop tells only klog of a file that it cannot use.
func (c *certificates) follow(ctx context.Context, log *slog.Logger) *tls.Config {
	var last error
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		var err error
		for _, file := range c.files {
			err = errors.Join(err, file.RunOnce(ctx))
		}
		if err = errors.Join(err, c.controller.RunOnce()); err != nil && last == nil {
			log.Warn("keeping the last good certificates", "error", err)
		}
		last = err
	}, time.Second)
	return &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: c.controller.GetConfigForClient}
}
