package webhook

import (
	"context"
	"crypto/tls"
	"fmt"

	"k8s.io/apiserver/pkg/server/dynamiccertificates"
)

// certificates are the server's key pair and its clients' CA. While a file cannot be read, the last good one serves.
type certificates struct {
	*dynamiccertificates.DynamicServingCertificateController
	files []dynamiccertificates.ControllerRunner
}

func loadCertificates(options Options) (*certificates, error) {
	pair, err := dynamiccertificates.NewDynamicServingContentFromFiles("serving", options.CertFile, options.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("read the certificate %s and its key %s: %w", options.CertFile, options.KeyFile, err)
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
	controller := dynamiccertificates.NewDynamicServingCertificateController(config, clientCA, pair, nil, nil)
	if pair.AddListener(controller); clientCA != nil {
		clientCA.AddListener(controller)
	}
	c.DynamicServingCertificateController = controller
	return c, controller.RunOnce()
}

// follow returns a config that takes up changes to the files until ctx ends.
func (c *certificates) follow(ctx context.Context) *tls.Config {
	for _, file := range c.files {
		go file.Run(ctx, 1)
	}
	go c.Run(1, ctx.Done())
	return &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: c.GetConfigForClient}
}
