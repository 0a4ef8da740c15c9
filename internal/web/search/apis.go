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

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/web/fetch"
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
	path := "search"
	if strings.HasSuffix(s.base.Path, "/search/") {
		path = "../search"
	}
	for page := 1; page <= apiMaxPages && !found.full(); page++ {
		fields.Set("pageno", strconv.Itoa(page))
		var reply struct {
			Results      *[]hit
			Unresponsive [][]any `json:"unresponsive_engines"`
		}
		request := fetch.Request{URL: s.url(path, fields), Header: http.Header{}}
		if err := s.callAPI(ctx, request, &reply); err != nil {
			return err
		}
		if reply.Results == nil {
			return s.unknownReply()
		}
		if len(*reply.Results) == 0 && len(reply.Unresponsive) > 0 && page == 1 {
			return fmt.Errorf("SearXNG found nothing, but some of its engines did not answer: %s", field(fmt.Sprint(reply.Unresponsive)))
		}
		anyNew := found.add(resultsOf(*reply.Results))
		if !anyNew {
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
	for page := 0; page < apiMaxPages && !found.full(); page++ {
		fields.Set("offset", strconv.Itoa(page))
		var reply struct {
			Query *struct {
				More bool `json:"more_results_available"`
			}
			Web *struct{ Results []hit }
		}
		request := fetch.Request{URL: b.url("res/v1/web/search", fields), Header: http.Header{"X-Subscription-Token": {b.key}}}
		if err := b.callAPI(ctx, request, &reply); err != nil {
			return err
		}
		if reply.Query == nil && reply.Web == nil {
			return b.unknownReply()
		}
		if reply.Web == nil {
			break
		}
		anyNew := found.add(resultsOf(reply.Web.Results))
		if !anyNew || reply.Query == nil || !reply.Query.More {
			break
		}
	}
	return nil
}

func (t tavily) check(r request) error { return t.checkLength(r.Query, 400) }

func (t tavily) search(ctx context.Context, r request, found *collector) error {
	if r.Region != noRegion {
		t.notef("Tavily takes no region, so %s is ignored.", r.Region)
	}
	if found.wanted > apiPageSize {
		t.notef("Tavily gives at most %d results.", apiPageSize)
	}
	body, _ := json.Marshal(struct {
		Query      string   `json:"query"`
		MaxResults int      `json:"max_results"`
		TimeRange  string   `json:"time_range,omitempty"`
		Domains    []string `json:"include_domains,omitempty"`
	}{r.Query, min(found.wanted, apiPageSize), periodName(r.Time), strings.Fields(r.Site)})
	request := fetch.Request{URL: t.url("search", nil), Body: body, Header: http.Header{"Content-Type": {"application/json"}}}
	if t.keyless {
		request.Header.Set("X-Tavily-Access-Mode", "keyless")
		// The keyless allowance is by the hour or longer, so a retry cannot help.
		request.Again = unlessRateLimited
	} else {
		request.Header.Set("Authorization", "Bearer "+t.key)
	}
	var reply struct{ Results *[]hit }
	if err := t.callAPI(ctx, request, &reply); err != nil {
		return err
	}
	if reply.Results == nil {
		return t.unknownReply()
	}
	found.add(resultsOf(*reply.Results))
	return nil
}
