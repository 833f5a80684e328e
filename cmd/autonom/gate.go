package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"autonom/evidence"
	"autonom/evidence/annotate"
)

const exitGateFails = 3

func gateExit(rec *evidence.Record) exitCode {
	switch {
	case rec.Gate == evidence.GatePass:
		return 0
	case rec.Verdict == evidence.Blocked || rec.StopReason == evidence.StopCancelled:
		return exitError
	}
	return exitGateFails
}

var gateWords = map[exitCode]string{0: "The gate passes.", exitError: "The gate could not be run:", exitGateFails: "The gate fails:"}

// tellGate says on standard error whether the gate passes, and returns the exit code for that.
func tellGate(cmd *cobra.Command, rec *evidence.Record) error {
	code := gateExit(rec)
	cmd.PrintErr(gateWords[code], "\n", annotate.Brief(annotate.Errors(annotate.List(rec))))
	return code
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
