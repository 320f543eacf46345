package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/remit/remit/internal/policy"
	"github.com/remit/remit/internal/serve"
	"github.com/remit/remit/internal/store"
)

func newServeCommand(a *app) *cobra.Command {
	var configFile string
	cmd := &cobra.Command{
		Use:   "serve --config FILE",
		Short: "Run one gateway for a team, in front of MCP servers and HTTP APIs",
		Args:  operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if configFile == "" {
				return errors.New("the config file is missing; usage: " + cmd.UseLine())
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return a.serve(ctx, configFile)
		},
	}
	cmd.Flags().StringVar(&configFile, "config", "", "the YAML `file` that lists the upstreams")
	return cmd
}

func (a *app) serve(ctx context.Context, configFile string) error {
	data, err := readText(configFile)
	if err != nil {
		return err
	}
	config, err := serve.ParseConfig(configFile, data, policy.Presets())
	if err != nil {
		return err
	}
	if configFile, err = filepath.Abs(configFile); err != nil {
		return err
	}
	a.log = slog.New(slog.NewJSONHandler(a.stderr, nil))
	b, err := a.openBench(config.Policy, configFile)
	if err != nil {
		return err
	}
	return a.withStore(ctx, func(s *store.Store) error {
		server, err := serve.New(config, serve.Parts{Store: s, Judge: b.Judge, Policy: b.Policy.Current, Log: a.log, Dir: b.Caller.Dirs[0]})
		if err != nil {
			return err
		}
		return server.Run(ctx)
	})
}
