package spec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence"
	"autonom/evidence/spec/strictyaml"
)

const (
	// maxReport bounds a builder's report in bytes.
	maxReport = 256 << 10
	// maxSummary bounds a summary or a hypothesis, and maxRemark any other text, in characters.
	maxSummary, maxRemark = 2000, 500
	// These bound their lists. The rest is dropped.
	maxAssumptions, maxOptions, maxIdeas, maxNames, maxReplies = 10, 5, 3, 10, 100
)

// Proposal reads a builder's scope report. The spec is nil if none is proposed.
// A model cannot excuse itself from proof: its kind is held to the task's own words.
// Questions are returned even beside an error.
func Proposal(report []byte, t Task) (*evidence.Spec, []evidence.Question, error) {
	fields, err := decodeReport(report)
	if err != nil {
		return nil, nil, err
	}
	if inner, ok := fields["spec"].(map[string]any); ok {
		maps.Copy(fields, withoutBlanks(inner))
	}
	questions := append(questionsOf(fields["questions"]), doubts(fields)...)
	s := evidence.Spec{Origin: evidence.FromModel, Assumptions: remarks(fields["assumptions"], maxAssumptions), Ideas: remarks(fields["ideas"], maxIdeas)}
	s.Names = remarks(fields["names"], maxNames)
	if err := readProposed(&s, fields); err != nil {
		return nil, questions, fmt.Errorf("the proposed spec cannot be used: %s", strictyaml.Faults(err)[0].Message)
	}
	if s.Goal == "" && s.Kind == "" && len(s.Files)+len(s.Done)+len(s.Assumptions) == 0 {
		return nil, questions, nil
	}
	settleKind(&s, t)
	complete(&s, t)
	return &s, questions, nil
}

// readProposed holds a proposal to the rules of a spec block.
func readProposed(s *evidence.Spec, fields map[string]any) error {
	var root yaml.Node
	if err := root.Encode(withoutBlanks(fields)); err != nil {
		return err
	}
	keys := specKeys(s)
	for _, key := range []string{"spec", "assumptions", "questions", "summary", "hypothesis", "origin", "ideas", "names", "nothing_to_do"} {
		keys[key] = nil
	}
	return keys.Read("the report", &root)
}

// withoutBlanks drops the nulls and empty strings with which models fill unused keys.
func withoutBlanks(fields map[string]any) map[string]any {
	for key, value := range fields {
		if value == nil || value == "" {
			delete(fields, key)
		}
		for _, item := range listOf(value) {
			if inner, ok := item.(map[string]any); ok {
				withoutBlanks(inner)
			}
		}
	}
	return fields
}

// Claim reads a builder's build report. It keeps what it understands, within bounds.
func Claim(report []byte) (evidence.Claim, error) {
	fields, err := decodeReport(report)
	var replies []string
	for _, item := range listOf(fields["replies"]) {
		if fields["replies"] != nil && len(replies) < maxReplies {
			replies = append(replies, textOf(item, maxRemark)) // a blank keeps its place
		}
	}
	delete(fields, "done") // a claim to be done is no criterion
	return evidence.Claim{
		Ideas: remarks(fields["ideas"], maxIdeas), Replies: replies, Idle: fields["nothing_to_do"] == true,
		Disputes:    disputesOf(fields["disputes"]),
		Summary:     textOf(fields["summary"], maxSummary),
		Hypothesis:  textOf(fields["hypothesis"], maxSummary),
		Untestable:  textOf(fields["untestable"], maxRemark),
		Assumptions: remarks(fields["assumptions"], maxAssumptions),
		Questions:   append(questionsOf(fields["questions"]), doubts(fields)...),
	}, err
}

func decodeReport(report []byte) (map[string]any, error) {
	if len(report) > maxReport {
		return nil, fmt.Errorf("the builder's report has %d bytes; it must keep within %d", len(report), maxReport)
	}
	report = bytes.TrimSpace(bytes.TrimPrefix(report, []byte("\ufeff")))
	if fenced, ok := bytes.CutPrefix(report, []byte("```")); ok {
		report = bytes.TrimSuffix(bytes.TrimPrefix(fenced, []byte("json")), []byte("```"))
	}
	if len(report) == 0 {
		return nil, nil
	}
	var value any
	if err := json.Unmarshal(report, &value); err != nil {
		return nil, fmt.Errorf("the builder's report must be one JSON object: %w", err)
	}
	fields, ok := value.(map[string]any)
	if !ok && value != nil {
		return nil, errors.New("the builder's report must be one JSON object, not a list or a lone value")
	}
	return fields, nil
}

func listOf(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// textOf reads a scalar, a list of them, or an object that holds one under a usual name.
func textOf(value any, limit int) string {
	var text string
	switch v := value.(type) {
	case string, float64:
		text = fmt.Sprint(v)
	case []any:
		text = strings.Join(remarks(v, maxAssumptions), " ")
	case map[string]any:
		for _, key := range []string{"text", "question", "label", "description", "message"} {
			text = cmp.Or(text, textOf(v[key], limit))
		}
	}
	return clip(strings.TrimSpace(visible(text)), limit)
}

func remarks(value any, limit int) []string {
	var texts []string
	for _, item := range listOf(value) {
		if text := textOf(item, maxRemark); text != "" && len(texts) < limit {
			texts = append(texts, text)
		}
	}
	return texts
}

func questionsOf(value any) []evidence.Question {
	var questions []evidence.Question
	for _, item := range listOf(value) {
		fields, _ := item.(map[string]any)
		if text := textOf(item, maxRemark); text != "" && len(questions) < maxQuestions {
			questions = append(questions, evidence.Question{Text: text, Options: remarks(fields["options"], maxOptions),
				Proposal: textOf(fields["proposal"], maxRemark), FromModel: true, Permits: declaredPermits(fields["options"])})
		}
	}
	return questions
}
