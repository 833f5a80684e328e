package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"autonom/evidence"
	"autonom/evidence/annotate"
)

const exitGateFails = 3

// tellGate says on standard error whether the gate passes, and returns the exit code for that.
func tellGate(cmd *cobra.Command, rec *evidence.Record) error {
	if rec.Gate == evidence.GatePass {
		cmd.PrintErrln("The gate passes.")
		return nil
	}
	problems := annotate.Brief(annotate.Errors(annotate.List(rec)))
	if rec.Verdict == evidence.Blocked || rec.StopReason == evidence.StopCancelled {
		cmd.PrintErr("The gate could not be run:\n", problems)
		return exitCode(exitError)
	}
	cmd.PrintErr("The gate fails:\n", problems)
	return exitCode(exitGateFails)
}

func writeSARIF(file string, rec *evidence.Record) error {
	if file == "" || rec == nil {
		return nil
	}
	log, err := annotate.SARIF(rec, version())
	if err == nil {
		err = os.WriteFile(file, append(log, '\n'), 0o644)
	}
	if err != nil {
		return fmt.Errorf("writing the SARIF log: %w; give --sarif a file in a directory that you can write to", err)
	}
	return nil
}
