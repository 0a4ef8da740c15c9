package hook

import (
	"context"

	"github.com/devinify/devinify/internal/memory/planner"
)

// stop reads the files in any case, which puts what the agent wrote by hand into history.
func (h *handler) stop(ctx context.Context) (message, error) {
	view, inUse, err := h.read(ctx)
	if !inUse || h.interrupted() || h.planMode() || h.waiting() || h.AgentID != "" {
		return message{}, err
	}
	noted := h.readSession()
	stop := planner.Stop{View: view, Continued: h.continued(), MaxTurns: h.host.Hooks.MaxTurns}
	told := noted.Told
	reason := (&planner.Planner{Store: h.store()}).AtStop(ctx, stop, &told)
	if reason == "" {
		return message{}, nil
	}
	first := false
	err = h.updateSession(ctx, func(s *session) {
		first = s.Told == noted.Told
		s.Told = told
	})
	// A reminder that cannot be noted is not given, since it would then come at every stop.
	if err != nil || !first {
		return message{}, err
	}
	return message{followup: h.project.Redact(reason)}, nil
}
