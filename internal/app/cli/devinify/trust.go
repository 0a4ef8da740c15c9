package devinify

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
)

func newTrust(streams *console.Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "trust",
		Short: "Let this repository's settings choose hosts and loosen the guard",
		Long: `A file from a repository may be a stranger's. Until you trust them, a tracked
.env chooses no host, proxy or program, no .env gets a key from your shell sent
to its URL or a program beside it run, and .devinify/config.toml allows no
commands. trust shows those settings and asks. Changing one withdraws the trust.

It works only on a terminal, so that the decision stays with a person.`,
		Example: "  devinify trust",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return runTrust(streams) },
	}
}

func runTrust(streams *console.Streams) error {
	if !streams.InTerminal {
		return errors.New("trust needs a terminal, because a person must read the settings. Ask the user to run `devinify trust`")
	}
	project, err := config.Find(".")
	if err != nil {
		return err
	}
	grants, err := project.Untrusted()
	if err != nil {
		return err
	}
	single, err := project.UntrustedSettings()
	if err != nil {
		return err
	}
	grants = append(grants, single...)
	if len(grants) == 0 {
		fmt.Fprintln(streams.Out, "Nothing in this project is waiting for trust.")
		return nil
	}
	for i, grant := range grants {
		if i == 0 || grant.File != grants[i-1].File {
			streams.Notef("%s:", grant.File)
		}
		for _, setting := range grant.Settings {
			streams.Notef("  %s", setting)
		}
	}
	if !streams.Confirm("Trust these settings?") {
		return errors.New("nothing was trusted")
	}
	for _, grant := range grants {
		if err := grant.Give(); err != nil {
			return err
		}
	}
	fmt.Fprintln(streams.Out, "Trusted.")
	return nil
}
