package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"autonom/deploy"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/local"
)

const workflowPath = ".github/workflows/autonom.yml"

func initCommand() *cobra.Command {
	var repo string
	var workflow, schema bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a short config for a repository",
		Long: `Look at a repository, and write ` + config.Path + ` in its top directory.
It asks nothing, runs none of the repository's code, and overwrites nothing.`,
		Example: `  autonom init
  autonom init --repo ~/till --workflow
  autonom init --schema > autonom.schema.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if schema {
				_, err := cmd.OutOrStdout().Write(config.Schema())
				return err
			}
			return initialise(cmd, repo, workflow)
		},
	}
	cmd.Flags().StringVar(&repo, "repo", ".", "the repository, or a directory in it")
	cmd.Flags().BoolVar(&workflow, "workflow", false, "also write "+workflowPath+", to run in GitHub Actions")
	cmd.Flags().BoolVar(&schema, "schema", false, "print the config's JSON Schema, and write nothing")
	cmd.MarkFlagsMutuallyExclusive("workflow", "schema")
	return cmd
}

func initialise(cmd *cobra.Command, repo string, workflow bool) error {
	out := cmd.OutOrStdout()
	top, err := git.TopLevel(repo)
	if err != nil {
		return err
	}
	if name := config.Find(os.DirFS(top)); name != "" {
		fmt.Fprintf(out, "Kept %s, which exists already.\n", filepath.Join(top, name))
	} else {
		starter, err := local.Propose(cmd.Context(), top)
		if err != nil {
			return err
		}
		if err := local.WriteNew(top, config.Path, starter.Config); err != nil {
			return err
		}
		tellFound(out, starter)
		fmt.Fprintf(out, "Wrote %s\n", filepath.Join(top, config.Path))
	}
	rules, bad := config.Load(os.DirFS(top))
	if bad != nil {
		fmt.Fprintf(out, "It needs correcting: %v\n", bad)
	}
	if workflow {
		if err := writeWorkflow(out, top, rules.Label); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "Next: commit .github, then run `autonom doctor`.")
	return nil
}

func tellFound(out io.Writer, s local.Starter) {
	if len(s.Checks) > 0 {
		fmt.Fprintln(out, "Found these checks, which each run detects anew:")
	} else {
		fmt.Fprintln(out, "Found no checks. Name the command that runs your tests under `checks` in the config.")
	}
	for _, c := range s.Checks {
		fmt.Fprintf(out, "  %s\n", printable(c.Name+": "+c.Run))
	}
	for _, gap := range s.Gaps {
		fmt.Fprintln(out, printable(gap))
	}
}

func writeWorkflow(out io.Writer, top, label string) error {
	for _, name := range []string{workflowPath, strings.TrimSuffix(workflowPath, "yml") + "yaml"} {
		if _, err := os.Lstat(filepath.Join(top, name)); err == nil {
			fmt.Fprintf(out, "Kept %s, which exists already.\n", filepath.Join(top, name))
			return nil
		}
	}
	// The workflow's condition names the label, as a string in an expression.
	text := strings.ReplaceAll(deploy.Workflow, "'autonom'", "'"+strings.ReplaceAll(label, "'", "''")+"'")
	if err := local.WriteNew(top, workflowPath, text); err != nil {
		return err
	}
	fmt.Fprintf(out, `Wrote %s
  - Replace OWNER/autonom in it by the repository that you got autonom from, and add your toolchains.
  - On GitHub, add the secret ANTHROPIC_API_KEY, and allow Actions to create pull requests.
`, filepath.Join(top, workflowPath))
	return nil
}
