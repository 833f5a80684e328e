package annotate

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"

	"autonom/evidence"
)

type object = map[string]any

var sarifLevels = map[Level]string{Error: "error", Warning: "warning", Note: "note"}

var meanings = map[string]string{
	kindFailure:  "A test, a check or a criterion fails with the change.",
	kindUnjudged: "The change could not be judged.",
}

// SARIF gives a record as a log in SARIF 2.1.0. version is this program's.
func SARIF(r *evidence.Record, version string) ([]byte, error) {
	var kinds []string
	rules, results := []object{}, []object{}
	for _, a := range List(r) {
		if !slices.Contains(kinds, a.Kind) {
			meaning := cmp.Or(meanings[a.Kind], evidence.KindOf(a.Kind).Meaning, a.Title())
			kinds = append(kinds, a.Kind)
			rules = append(rules, object{"id": a.Kind, "shortDescription": object{"text": meaning}})
		}
		results = append(results, object{
			"ruleId":    a.Kind,
			"ruleIndex": slices.Index(kinds, a.Kind),
			"level":     sarifLevels[a.Level],
			"message":   object{"text": a.Text()},
			"locations": locations(a),
		})
	}
	run := object{
		"tool":        object{"driver": object{"name": "autonom", "version": version, "rules": rules}},
		"invocations": []object{{"executionSuccessful": r.Verdict != evidence.Blocked}},
		"results":     results,
		"properties":  object{"gate": r.Gate, "verdict": r.Verdict, "commit": r.Commit},
	}
	log := object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{run}}
	return json.MarshalIndent(log, "", "  ")
}

func locations(a Annotation) []object {
	if a.File == "" {
		return []object{}
	}
	uri := url.URL{Path: a.File}
	return []object{{"physicalLocation": object{
		"artifactLocation": object{"uri": uri.String(), "uriBaseId": "%SRCROOT%"},
		"region":           object{"startLine": a.Line},
	}}}
}
