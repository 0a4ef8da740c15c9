package search

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/fetch"
)

// The backends with a JSON API.
type (
	searXNG struct{ *service }
	brave   struct{ *service }
	tavily  struct{ *service }
)

const (
	apiMaxPages = 10
	apiPageSize = 20
)

// hit is a result as any of the APIs sends it.
type hit struct{ URL, Title, Content, Description string }

func resultsOf(hits []hit) []Result {
	results := make([]Result, len(hits))
	for i, h := range hits {
		// Only Brave sends a description, and escapes it as HTML.
		results[i] = Result{URL: h.URL, Title: h.Title, Snippet: cmp.Or(h.Content, html.UnescapeString(h.Description))}
	}
	return results
}

func (s searXNG) check(r request) error { return s.checkLength(r.withSite(), 2000) }

func (s searXNG) search(ctx context.Context, r request, found *collector) error {
	// SearXNG has bangs too, and !! redirects.
	fields := url.Values{"q": {withoutBangs(r.withSite())}, "format": {"json"}}
	if language, country := r.locale(); language != "" {
		fields.Set("language", language+"-"+country)
	}
	if r.Time != "" {
		fields.Set("time_range", periodName(r.Time))
	}
	address := s.base.JoinPath("search")
	if strings.HasSuffix(s.base.Path, "/search/") {
		address = s.base.JoinPath("../search")
	}
	for page := 1; page <= apiMaxPages && !found.full(); page++ {
		fields.Set("pageno", strconv.Itoa(page))
		address.RawQuery = fields.Encode()
		response, err := s.send(ctx, fetch.Request{URL: address, Header: http.Header{"Accept": {"application/json"}}})
		if err != nil {
			return err
		}
		if response.Status == http.StatusForbidden {
			return fault.Refused("SearXNG refused to answer in JSON (HTTP 403). Add json to search.formats in its settings.yml")
		}
		var reply struct {
			Results      *[]hit
			Unresponsive [][]any `json:"unresponsive_engines"`
		}
		if err := s.decode(response, &reply); err != nil {
			return err
		}
		if reply.Results == nil {
			return s.unknownReply()
		}
		if len(*reply.Results) == 0 && len(reply.Unresponsive) > 0 && page == 1 {
			return fmt.Errorf("SearXNG found nothing, but some of its engines did not answer: %s", field(fmt.Sprint(reply.Unresponsive)))
		}
		if !found.add(resultsOf(*reply.Results)) {
			break
		}
	}
	return nil
}

func (b brave) check(r request) error {
	const maxWords = 50
	if words := len(strings.Fields(r.withSite())); words > maxWords {
		return fault.Usage("the query has %d words, and Brave takes at most %d. Keep the words that matter most", words, maxWords)
	}
	return b.checkLength(r.withSite(), 400)
}

func (b brave) search(ctx context.Context, r request, found *collector) error {
	fields := url.Values{"q": {r.withSite()}, "count": {strconv.Itoa(min(found.wanted, apiPageSize))}, "text_decorations": {"false"}}
	if _, country := r.locale(); country != "" {
		fields.Set("country", country)
	}
	if r.Time != "" {
		fields.Set("freshness", "p"+r.Time)
	}
	address := b.base.JoinPath("res/v1/web/search")
	for page := 0; page < apiMaxPages && !found.full(); page++ {
		fields.Set("offset", strconv.Itoa(page))
		address.RawQuery = fields.Encode()
		response, err := b.send(ctx, fetch.Request{URL: address, Header: http.Header{"Accept": {"application/json"}, "X-Subscription-Token": {b.key}}})
		if err != nil {
			return err
		}
		var reply struct {
			Query *struct {
				More bool `json:"more_results_available"`
			}
			Web *struct{ Results []hit }
		}
		if err := b.decode(response, &reply); err != nil {
			return err
		}
		if reply.Query == nil && reply.Web == nil {
			return b.unknownReply()
		}
		if reply.Web == nil || !found.add(resultsOf(reply.Web.Results)) || reply.Query == nil || !reply.Query.More {
			break
		}
	}
	return nil
}

func (t tavily) check(r request) error { return t.checkLength(r.Query, 400) }

func (t tavily) search(ctx context.Context, r request, found *collector) error {
	if r.Region != noRegion {
		t.engine.notef("Tavily takes no region, so %s is ignored.", r.Region)
	}
	if found.wanted > apiPageSize {
		t.engine.notef("Tavily gives at most %d results.", apiPageSize)
	}
	body, _ := json.Marshal(struct {
		Query      string   `json:"query"`
		MaxResults int      `json:"max_results"`
		TimeRange  string   `json:"time_range,omitempty"`
		Domains    []string `json:"include_domains,omitempty"`
	}{r.Query, min(found.wanted, apiPageSize), periodName(r.Time), strings.Fields(r.Site)})
	response, err := t.send(ctx, fetch.Request{
		URL: t.base.JoinPath("search"), Body: body,
		Header: http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + t.key}},
	})
	if err != nil {
		return err
	}
	var reply struct{ Results *[]hit }
	if err := t.decode(response, &reply); err != nil {
		return err
	}
	if reply.Results == nil {
		return t.unknownReply()
	}
	found.add(resultsOf(*reply.Results))
	return nil
}

// decode reads a JSON reply, or explains a status of failure.
func (s *service) decode(response *fetch.Response, reply any) error {
	failure := response.Err()
	if failure == nil {
		if json.Unmarshal(response.Body, reply) != nil {
			return s.unknownReply()
		}
		return nil
	}
	message := fmt.Sprintf("cannot search %s: %v", s.title, failure)
	var said struct {
		Detail struct{ Error string }  // Tavily
		Error  struct{ Detail string } // Brave
	}
	_ = json.Unmarshal(response.Body, &said)
	if detail := cmp.Or(said.Detail.Error, said.Error.Detail); detail != "" {
		message += ": " + field(s.engine.Project.Redact(detail))
	}
	const planLimit, spendingLimit = 432, 433 // Tavily's own
	switch response.Status {
	case http.StatusPaymentRequired, http.StatusForbidden, http.StatusTooManyRequests, planLimit, spendingLimit:
		return fault.Refused("%s", message)
	case http.StatusUnauthorized, http.StatusUnprocessableEntity:
		return fmt.Errorf("%s\nCheck %s", message, cmp.Or(s.keySetting, s.urlSetting))
	}
	return fmt.Errorf("%s", message)
}

func (s *service) unknownReply() error {
	return fmt.Errorf("%s at %s sent a reply whose layout is unknown. Check %s", s.title, s.base.Host, s.urlSetting)
}
