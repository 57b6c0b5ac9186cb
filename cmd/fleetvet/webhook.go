package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/cmd/fleetvet/memory"
	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/validator/webhook"
)

type webhookOptions struct {
	webhook.Options
	cluster clusterFlags
	target  targetFlags
	listen  string
}

func newWebhookCommand(std streams) *cobra.Command {
	o := &webhookOptions{}
	cmd := &cobra.Command{
		Use:   "webhook",
		Short: "Refuse broken overrides, as an admission webhook of Karmada's control plane",
		Long: `Serve a Karmada control plane as an admission webhook.

An override policy is denied if it brings an error to what any member gets. All else is admitted,
with warnings. If /mutate is registered too, a template gets the maps that overrides add keys to.
The paths are /validate, /mutate, /healthz, /readyz and /metrics, over TLS only.

A reply names stored objects and members only to a verified caller: one with a certificate from
--client-ca-file or, where the control plane itself is at a loopback address, one on loopback.`,
		Example: "  fleetvet webhook --kubeconfig karmada.config --tls-cert-file tls.crt --tls-private-key-file tls.key",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), std) },
	}
	o.cluster.register(cmd)
	o.target.registerKarmada(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.listen, "listen", ":8443", "the `address` to serve on")
	flags.StringVar(&o.CertFile, "tls-cert-file", "",
		"the server's certificate `file`, read again when it is renewed (required)")
	flags.StringVar(&o.KeyFile, "tls-private-key-file", "", "the `file` with that certificate's key (required)")
	flags.StringVar(&o.ClientCAFile, "client-ca-file", "",
		"answer reviews only from clients with a certificate from the CA in this `file`")
	flags.BoolVar(&o.WarnOnly, "warn-only", false, "deny nothing, and warn of what would be denied")
	flags.IntVar(&o.ConcurrentChecks, "max-concurrent-checks", 16,
		"the `number` of reviews to work on at once; others wait their turn")
	flags.DurationVar(&o.ShutdownDelay, "shutdown-delay", 5*time.Second,
		"the `time` to go on serving after SIGTERM, while not ready")
	return cmd
}

func (o *webhookOptions) run(ctx context.Context, std streams) error {
	memory.Serve()
	switch {
	case o.CertFile == "" || o.KeyFile == "":
		return errors.New("the webhook serves TLS only: give --tls-cert-file and --tls-private-key-file")
	case o.ConcurrentChecks < 1:
		return errors.New("--max-concurrent-checks must be at least 1")
	}
	shared, err := o.target.choose(ctx, std)
	if err != nil {
		return err
	}
	if o.ControlPlane, err = o.cluster.open(); err != nil {
		return err
	}
	o.Store, o.Karmada = shared.Store, shared.Karmada
	o.Word, o.Log = report.Line, slog.New(slog.NewTextHandler(std.err, nil))
	server, err := webhook.New(o.Options)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	if err := server.Serve(ctx, listener); err != nil {
		return incompleteError{err}
	}
	return nil
}
