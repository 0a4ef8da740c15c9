package hook

import (
	"context"

	"github.com/devinify/devinify/internal/memory/planner"
)

// stop reads the files in any case, which puts what the agent wrote by hand into history.
func (c *call) stop(ctx context.Context) (reply, error) {
	view, inUse, err := c.read(ctx)
	if !inUse || c.interrupted() || c.planMode() || c.AgentID != "" {
		return reply{}, err
	}
	noted := c.readSession()
	stop := planner.Stop{View: view, Plans: view.OwnPlans(), Continued: c.continued(), MaxTurns: c.host.Hooks.MaxTurns}
	if len(stop.Plans) == 0 && noted.Started {
		stop.Plans = view.Unclaimed(noted.Changes)
	}
	told := noted.Told
	reason := (&planner.Planner{Store: c.store()}).AtStop(ctx, stop, &told)
	if reason == "" {
		return reply{}, nil
	}
	first := false
	err = c.updateSession(ctx, func(s *session) {
		first = s.Told == noted.Told
		s.Told = told
	})
	// A reminder that cannot be noted is not given, since it would then come at every stop.
	if err != nil || !first {
		return reply{}, err
	}
	return c.keepGoing(reason), nil
}
