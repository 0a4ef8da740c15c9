package warm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Past this many lasting pages, the one that has gone unused for longest is closed.
const maxSessions = 16

// slots hold the lasting pages, by name.
type slots struct {
	mu     sync.Mutex
	byName map[string]*slot
}

// slot is where the actions on one page take turns.
type slot struct {
	lock chan struct{} // holds a token while an action runs

	// These are guarded by the lock of slots.
	project  string // the root of the last project to use it
	lastUsed time.Time
	occupied bool

	session *session // nil when no page is open
	closed  string   // why not, if the reason is not the user's own `close`
}

// acquire waits for the turn at a name's slot.
func (s *slots) acquire(ctx context.Context, name, project string) (*slot, error) {
	s.mu.Lock()
	if s.byName == nil {
		s.byName = map[string]*slot{}
	}
	held := s.byName[name]
	if held == nil {
		held = &slot{lock: make(chan struct{}, 1)}
		s.byName[name] = held
	}
	held.project, held.lastUsed = project, time.Now()
	s.mu.Unlock()
	select {
	case held.lock <- struct{}{}:
		return held, nil
	case <-ctx.Done():
		return nil, errors.New("timed out: an earlier action on this page is still running")
	}
}

func (s *slots) release(held *slot) {
	s.mu.Lock()
	held.occupied = held.session != nil
	s.mu.Unlock()
	<-held.lock
}

// occupied returns the slots that have a page and whose project is chosen, longest unused first.
func (s *slots) occupied(chosen func(project string) bool) []*slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []*slot
	for _, each := range s.byName {
		if each.occupied && chosen(each.project) {
			found = append(found, each)
		}
	}
	slices.SortFunc(found, func(a, b *slot) int { return a.lastUsed.Compare(b.lastUsed) })
	return found
}

func anyProject(string) bool { return true }

// closeIf closes a slot's page if it is chosen, once the action in hand has ended.
func (s *slots) closeIf(held *slot, reason string, chosen func(*session) bool) {
	held.lock <- struct{}{}
	defer s.release(held)
	if held.session != nil && chosen(held.session) {
		held.close(reason)
	}
}

func anySession(*session) bool { return true }

// makeRoom closes the page that has gone unused for longest, if one more would be too many.
func (s *slots) makeRoom() {
	if open := s.occupied(anyProject); len(open) >= maxSessions {
		go s.closeIf(open[0], fmt.Sprintf("it was closed to keep within %d pages", maxSessions), anySession)
	}
}

func (s *slot) close(reason string) {
	if s.session != nil {
		go s.session.close()
	}
	s.session, s.closed = nil, reason
}
