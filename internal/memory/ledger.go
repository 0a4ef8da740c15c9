package memory

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
)

const ledgerFile = "plans.json"

// ledger is what one checkout knows about its plans beyond their text. Each list has its newest last.
type ledger struct {
	Version       int             `json:"version"`
	Changes       int             `json:"changes"` // counts the changes to all plans
	Plans         []*planRecord   `json:"plans"`   // in the order in which they were started or resumed
	Conversations []*conversation `json:"conversations,omitempty"`
	Bindings      []binding       `json:"bindings"`
	Runs          []Run           `json:"runs,omitempty"`
	Reasons       []Reason        `json:"reasons,omitempty"`
}

type planRecord struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	Change int    `json:"change"`       // the count at its last change
	By     string `json:"by,omitempty"` // the conversation that made it, if that is known
	Closed bool   `json:"closed,omitempty"`
	// GivenUpBy is the conversation that closed it with no proof, or with a blocked step.
	GivenUpBy string `json:"given_up_by,omitempty"`
	Work
}

type conversation struct {
	ID string `json:"id"` // a digest of the host's
	Work
}

type binding struct {
	Conversation string `json:"conversation"` // a digest of its ID
	Plan         string `json:"plan"`
}

// readLedger takes a damaged file as empty.
func readLedger(project *config.Project) *ledger {
	var l ledger
	err := json.Unmarshal(project.Local("").Read(ledgerFile), &l)
	if err != nil || slices.Contains(l.Plans, nil) || slices.Contains(l.Conversations, nil) {
		return &ledger{}
	}
	return &l
}

func (l *ledger) encode() string {
	encoded, _ := json.Marshal(ledger{ // plain data cannot fail
		Version: 1, Changes: l.Changes,
		Plans: newest(l.Plans, 300), Bindings: newest(l.Bindings, 300), Runs: newest(l.Runs, 100),
		Conversations: newest(l.Conversations, 50), Reasons: newest(l.Reasons, 20),
	})
	return string(encoded)
}

func newest[T any](list []T, count int) []T { return list[max(0, len(list)-count):] }

// record returns a plan's record, which it makes if there is none.
func (l *ledger) record(name string) *planRecord {
	if i := slices.IndexFunc(l.Plans, func(r *planRecord) bool { return r.Name == name }); i >= 0 {
		return l.Plans[i]
	}
	l.Plans = append(l.Plans, &planRecord{Name: name, Work: Work{Since: l.Changes}})
	return l.Plans[len(l.Plans)-1]
}

// follow notes which plans have changed, as the work of the conversation by.
func (l *ledger) follow(st *state, by string) {
	for _, plan := range st.planDocument().Plans() {
		record, sum := l.record(plan.Name), plain.Digest(plan.Body)
		if record.Closed {
			// Somebody has typed another plan under the same name.
			*record = planRecord{Name: plan.Name, Work: Work{Since: l.Changes}}
		}
		if record.Digest != sum {
			l.Changes++
			record.Digest, record.Change, record.By = sum, l.Changes, by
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

// heldByOthers reports whether a plan is that of some other conversation whose ID is known.
func (l *ledger) heldByOthers(plan, conversation string) bool {
	return slices.ContainsFunc(l.Bindings, func(b binding) bool {
		return b.Plan == plan && b.Conversation != conversation && !strings.HasPrefix(b.Conversation, processPrefix)
	})
}

// join binds a conversation to a plan, and leaves its current one current.
func (l *ledger) join(conversation, plan string) {
	b := binding{conversation, plan}
	if conversation != "" && !slices.Contains(l.Bindings, b) {
		at := slices.IndexFunc(l.Bindings, func(other binding) bool { return other.Conversation == conversation })
		if at < 0 {
			at = len(l.Bindings)
		}
		l.Bindings = slices.Insert(l.Bindings, at, b)
	}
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
