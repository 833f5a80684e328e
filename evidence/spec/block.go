package spec

import (
	"cmp"
	"fmt"

	"gopkg.in/yaml.v3"

	"autonom/evidence"
	"autonom/evidence/spec/strictyaml"
)

const (
	// maxCriteria bounds a spec's criteria, each of which runs on the base and in every cycle.
	maxCriteria = 50
	// maxFiles bounds a spec's globs.
	maxFiles = 200
	// maxGoal bounds a goal in characters. A longer one is cut.
	maxGoal = 500
)

// A block is the text of a spec block, and the task's line that opens it.
type block struct {
	text string
	line int
}

func (b block) read(t Task) (*evidence.Spec, []evidence.Question) {
	s := evidence.Spec{Origin: evidence.FromTask}
	root, err := strictyaml.Parse([]byte(visible(b.text)))
	if err == nil {
		err = specKeys(&s).Read("the block", root)
	}
	if err != nil {
		return nil, b.questions(err)
	}
	if s.Goal == "" && t.Title == "" && len(s.Done) == 0 {
		return nil, askWhat()
	}
	complete(&s, t)
	return &s, nil
}

func (b block) questions(err error) []evidence.Question {
	var questions []evidence.Question
	faults := strictyaml.Faults(err)
	for _, f := range faults[:min(len(faults), maxQuestions)] {
		questions = append(questions, ask(
			fmt.Sprintf("The spec block cannot be used. Line %d of the task: %s. What should it say?", b.line+max(f.Line, 1), f.Message),
			`Make that line checkable; a criterion reads like "- test: TestName" or "- command: make check"`,
			"Leave out the block, so that done means a test that fails before the change and passes after it")...)
	}
	return questions
}

// specKeys are the keys of a spec block.
func specKeys(s *evidence.Spec) strictyaml.Keys {
	return strictyaml.Keys{
		"goal":  strictyaml.Prose(&s.Goal),
		"kind":  strictyaml.OneOf(&s.Kind, evidence.Kinds...),
		"files": strictyaml.List(&s.Files, maxFiles, Glob),
		"done":  strictyaml.List(&s.Done, maxCriteria, readCriterion),
	}
}

func readCriterion(to *evidence.Criterion) strictyaml.Reader {
	return func(_ string, n *yaml.Node) (err error) {
		*to, err = DecodeCriterion(n)
		return err
	}
}

// complete fills in what a spec's author left out.
func complete(s *evidence.Spec, t Task) {
	s.Goal = oneLine(visible(s.Goal))
	t.Title = cmp.Or(t.Title, s.Goal)
	fallback := Default(t)
	s.Kind = cmp.Or(s.Kind, fallback.Kind)
	s.Goal = cmp.Or(s.Goal, fallback.Goal)
	if s.Goal == "" && len(s.Done) > 0 {
		s.Goal = s.Done[0].String()
	}
	s.Goal = clip(s.Goal, maxGoal)
	if len(s.Done) == 0 && s.Kind.NeedsTurn() {
		s.Done = fallback.Done
	}
}
