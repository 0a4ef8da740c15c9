package search

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/devinify/devinify/internal/web/fetch"
)

// callAPI sends a request and decodes its JSON reply, unless the backend has asked for a pause that still lasts.
func (s *service) callAPI(ctx context.Context, request fetch.Request, reply any) error {
	state := s.history.load(ctx)
	if left := state.waitLeft(time.Now()); left > 0 {
		return refused(s.title+" has asked for a pause", left)
	}
	request.Header.Set("Accept", "application/json")
	response, err := s.send(ctx, request)
	if err != nil {
		return err
	}
	if response.Err() != nil {
		return s.explain(ctx, response)
	}
	if err := json.Unmarshal(response.Body, reply); err != nil {
		return s.unknownReply()
	}
	if !state.BlockedAt.IsZero() {
		s.history.served(ctx)
	}
	return nil
}

func unlessRateLimited(last *fetch.Response) bool {
	return last == nil || last.Status != http.StatusTooManyRequests
}

// apiError is a failure as any of the APIs sends it.
type apiError struct {
	Detail struct{ Error string } // Tavily
	Error  struct {
		Detail string // Brave

		// Tavily's keyless limit.
		Code, Message string
		RetryAfter    float64 `json:"retry_after_seconds"`
	}
}

// Tavily's own statuses.
const (
	statusPlanLimit     = 432
	statusSpendingLimit = 433
)

// explain turns a status of failure into an error, and remembers a refusal that will last.
func (s *service) explain(ctx context.Context, response *fetch.Response) error {
	var said apiError
	_ = json.Unmarshal(response.Body, &said) // a body of another shape only lacks the detail
	cause := fmt.Sprintf("cannot search %s: %v", s.title, response.Err())
	if detail := cmp.Or(said.Detail.Error, said.Error.Detail, said.Error.Message); detail != "" {
		cause += ": " + field(s.engine.Project.Redact(detail))
	}
	status := response.Status
	quotaSpent := slices.Contains([]int{http.StatusPaymentRequired, statusPlanLimit, statusSpendingLimit}, status)
	keylessLimit := s.keyless && said.Error.Code != ""
	switch {
	case quotaSpent, keylessLimit, status == http.StatusTooManyRequests:
		inBody := time.Duration(min(said.Error.RetryAfter, longestPause.Seconds())) * time.Second
		wait := min(max(response.RetryAfter(), inBody), longestPause)
		if quotaSpent || keylessLimit || wait > 0 {
			s.history.update(ctx, func(t *traffic) { t.refuse(wait, time.Now()) })
		}
		return refused(cause, wait)
	case status == http.StatusForbidden && s.name == "searxng":
		return refused("SearXNG refused to answer in JSON (HTTP 403). Add json to search.formats in its settings.yml", 0)
	case status == http.StatusForbidden:
		return refused(cause, 0)
	case status == http.StatusUnauthorized, status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%s\nCheck %s", cause, cmp.Or(s.keySetting, s.urlSetting))
	}
	return errors.New(cause)
}

func (s *service) unknownReply() error {
	return fmt.Errorf("%s at %s sent a reply whose layout is unknown. Check %s", s.title, s.base.Host, s.urlSetting)
}
