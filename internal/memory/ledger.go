package memory

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/document"
)

const ledgerFile = "plans.json"

// ledger is what one checkout knows about its plans beyond their text. Each list has its newest last.
type ledger struct {
	Version  int           `json:"version"`
	Changes  int           `json:"changes"` // counts the changes to all plans
	Plans    []*planRecord `json:"plans"`   // in the order in which they were started or resumed
	Bindings []binding     `json:"bindings"`
	Passes   []pass        `json:"passes"`
}

type planRecord struct {
	Name     string    `json:"name"`
	Digest   string    `json:"digest"`
	Change   int       `json:"change"`       // the count at its last change
	By       string    `json:"by,omitempty"` // the conversation that made it, if that is known
	Changed  time.Time `json:"changed"`
	Resumed  time.Time `json:"resumed,omitzero"`
	Base     string    `json:"base,omitempty"` // the commit at which it was started
	Failures []Failure `json:"failures,omitempty"`
	Proved   []string  `json:"proved,omitempty"` // a digest of each step whose check has passed, and not failed since
	Swept    bool      `json:"swept,omitempty"`  // it went to history because another plan was started, and nobody closed it
}

// A Failure is a check that has failed at some time.
type Failure struct {
	Step   string `json:"step"`
	Check  string `json:"check"`
	Passed bool   `json:"passed,omitempty"` // since then
	Named  bool   `json:"named,omitempty"`  // verify has said that it was changed or removed
}

type binding struct {
	Conversation string `json:"conversation"` // a digest of its ID
	Plan         string `json:"plan"`
}

type pass struct {
	Check string `json:"check"`
	Tree  string `json:"tree"` // the fingerprint of the files that it passed on
}

// readLedger takes a damaged file as empty.
func readLedger(project *config.Project) *ledger {
	var l ledger
	if json.Unmarshal(project.Local("").Read(ledgerFile), &l) != nil || slices.Contains(l.Plans, nil) {
		return &ledger{}
	}
	return &l
}

func (l *ledger) encode() string {
	const kept = 300
	trimmed := *l
	trimmed.Version = 1
	trimmed.Plans = l.Plans[max(0, len(l.Plans)-kept):]
	trimmed.Bindings = l.Bindings[max(0, len(l.Bindings)-kept):]
	trimmed.Passes = l.Passes[max(0, len(l.Passes)-kept):]
	encoded, _ := json.Marshal(trimmed) // plain data cannot fail
	return string(encoded)
}

// record returns a plan's record, which it makes if there is none.
func (l *ledger) record(name string) *planRecord {
	if i := slices.IndexFunc(l.Plans, func(r *planRecord) bool { return r.Name == name }); i >= 0 {
		return l.Plans[i]
	}
	l.Plans = append(l.Plans, &planRecord{Name: name})
	return l.Plans[len(l.Plans)-1]
}

// follow notes which plans have changed, as the work of the conversation by.
func (l *ledger) follow(st *state, by string) {
	file := st.planDocument()
	for _, plan := range file.Plans() {
		record, sum := l.record(plan.Name), plain.Digest(plan.Body)
		if record.Digest != sum {
			l.Changes++
			record.Digest, record.Change, record.By, record.Changed = sum, l.Changes, by, file.modified
		}
	}
}

// caller is the conversation's name in the ledger, or empty.
func (s *Store) caller() string {
	switch {
	case s.Conversation != "":
		return plain.Digest(s.Conversation)
	case s.Proxy:
		return thisProcess()
	}
	return ""
}

// A server that knows no conversation counts as one, under a name with this prefix.
const processPrefix = "process-"

var thisProcess = sync.OnceValue(func() string { return processPrefix + rand.Text() })

// author is the conversation that the store's changes are put down to, or empty.
func (s *Store) author() string {
	if s.Proxy {
		return ""
	}
	return s.caller()
}

// plansOf names the plans that a conversation has worked on, its current one first.
func (l *ledger) plansOf(conversation string) []string {
	var names []string
	for _, b := range slices.Backward(l.Bindings) {
		if b.Conversation == conversation {
			names = append(names, b.Plan)
		}
	}
	return names
}

// heldByOthers reports whether some other conversation works on a plan.
func (l *ledger) heldByOthers(plan, conversation string) bool {
	return slices.ContainsFunc(l.Bindings, func(b binding) bool { return b.Plan == plan && b.Conversation != conversation })
}

// join binds a conversation to a plan, and leaves its current one current.
func (l *ledger) join(conversation, plan string) {
	b := binding{conversation, plan}
	if conversation == "" || slices.Contains(l.Bindings, b) {
		return
	}
	at := slices.IndexFunc(l.Bindings, func(other binding) bool { return other.Conversation == conversation })
	if at < 0 {
		at = len(l.Bindings)
	}
	l.Bindings = slices.Insert(l.Bindings, at, b)
}

func (l *ledger) leave(conversation, plan string) {
	l.Bindings = slices.DeleteFunc(l.Bindings, func(b binding) bool { return b == binding{conversation, plan} })
}

// turnTo makes a plan the current one, of the conversation and of the checkout.
func (l *ledger) turnTo(conversation, plan string) *planRecord {
	record := l.record(plan)
	l.Plans = append(slices.DeleteFunc(l.Plans, func(r *planRecord) bool { return r == record }), record)
	if conversation != "" {
		l.leave(conversation, plan)
		l.Bindings = append(l.Bindings, binding{conversation, plan})
	}
	return record
}

// passedOn returns the fingerprint of the files on which a check last passed, or empty if it has failed since.
func (l *ledger) passedOn(check string) string {
	if i := slices.IndexFunc(l.Passes, func(p pass) bool { return p.Check == check }); i >= 0 {
		return l.Passes[i].Tree
	}
	return ""
}

func stepKey(step document.Step) string { return plain.Digest(step.Text + "\n" + step.Check) }

func (l *ledger) noteOutcome(plan string, outcome Outcome, tree string) {
	check := outcome.Step.Check
	l.Passes = slices.DeleteFunc(l.Passes, func(p pass) bool { return p.Check == check })
	if outcome.Passed {
		l.Passes = append(l.Passes, pass{check, tree})
	}
	record, step := l.record(plan), stepKey(outcome.Step)
	record.Proved = slices.DeleteFunc(record.Proved, func(key string) bool { return key == step })
	if outcome.Passed {
		record.Proved = append(record.Proved, step)
	}
	i := slices.IndexFunc(record.Failures, func(f Failure) bool { return f.Check == check })
	if i >= 0 {
		record.Failures[i].Passed = outcome.Passed
	} else if !outcome.Passed {
		record.Failures = append(record.Failures, Failure{Step: outcome.Step.Text, Check: check})
	}
}
