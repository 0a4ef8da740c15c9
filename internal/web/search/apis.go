package search

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/web/fetch"
)

const (
	apiMaxPages = 10
	apiPageSize = 20
)

func searXNGRequest(b *backend, query string, page int) fetch.Request {
	// SearXNG has bangs too, and !! redirects.
	fields := url.Values{"q": {withoutBangs(b.options.withSite(query))}, "format": {"json"}, "pageno": {strconv.Itoa(page + 1)}}
	if language, country := b.options.locale(); language != "" {
		fields.Set("language", language+"-"+country)
	}
	if b.options.Time != "" {
		fields.Set("time_range", b.options.Time)
	}
	path := "search"
	if strings.HasSuffix(b.base.Path, "/search/") {
		path = "../search"
	}
	return fetch.Request{URL: b.url(path, fields), Header: http.Header{}}
}

// braveCountries are the only ones that Brave takes.
const braveCountries = "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR TW US ZA"

func braveRequest(b *backend, query string, page int) fetch.Request {
	fields := url.Values{
		"q": {b.options.withSite(query)}, "text_decorations": {"false"},
		"count": {strconv.Itoa(min(*b.options.MaxResults, apiPageSize))}, "offset": {strconv.Itoa(page)},
	}
	if _, country := b.options.locale(); country != "" {
		if !strings.Contains(braveCountries, country) {
			country = "ALL"
		}
		if country == "ALL" && page == 0 {
			b.notef("Brave has no region %s, so it searches all countries.", b.options.Region)
		}
		fields.Set("country", country)
	}
	if b.options.Time != "" {
		fields.Set("freshness", "p"+b.options.Time[:1])
	}
	return fetch.Request{URL: b.url("res/v1/web/search", fields), Header: http.Header{"X-Subscription-Token": {b.key}}}
}

func tavilyRequest(b *backend, query string, _ int) fetch.Request {
	if b.options.Region != noRegion {
		b.notef("Tavily takes no region, so %s is ignored.", b.options.Region)
	}
	if *b.options.MaxResults > apiPageSize {
		b.notef("Tavily gives at most %d results.", apiPageSize)
	}
	body, _ := json.Marshal(struct {
		Query      string   `json:"query"`
		MaxResults int      `json:"max_results"`
		TimeRange  string   `json:"time_range,omitempty"`
		Domains    []string `json:"include_domains,omitempty"`
	}{query, min(*b.options.MaxResults, apiPageSize), b.options.Time, strings.Fields(b.options.Site)})
	request := fetch.Request{URL: b.url("search", nil), Body: body, Header: http.Header{"Content-Type": {"application/json"}}}
	if b.key == "" {
		request.Header.Set("X-Tavily-Access-Mode", "keyless")
		// The keyless allowance is by the hour or longer, so a retry cannot help.
		request.Again = unlessRateLimited
	} else {
		request.Header.Set("Authorization", "Bearer "+b.key)
	}
	return request
}

// apiReply is a page of results as any of the APIs sends it.
type apiReply struct {
	Results      []hit                   // SearXNG and Tavily
	Unresponsive [][]any                 `json:"unresponsive_engines"` // SearXNG
	Web          struct{ Results []hit } // Brave
	// Query is an object from Brave, and a string from the others.
	Query json.RawMessage
}

type hit struct{ URL, Title, Content, Description string }

// searchAPI adds results to found until it is full or there are no more.
func (b *backend) searchAPI(ctx context.Context, query string, found *collector) error {
	for page := 0; page < apiMaxPages && !found.full(); page++ {
		body, err := b.callAPI(ctx, b.request(b, query, page))
		if err != nil {
			return err
		}
		var reply apiReply
		var brave struct {
			More bool `json:"more_results_available"`
		}
		err = json.Unmarshal(body, &reply)
		isBrave := json.Unmarshal(reply.Query, &brave) == nil
		hits := slices.Concat(reply.Results, reply.Web.Results)
		switch {
		case len(hits) > 0:
		case err != nil, reply.Results == nil && !isBrave:
			return fmt.Errorf("%s at %s sent a reply whose format is unknown. Check %s", b.title, b.base.Host, b.urlSetting)
		case len(reply.Unresponsive) > 0 && page == 0:
			return fmt.Errorf("SearXNG found nothing, but some of its engines did not answer: %s", field(fmt.Sprint(reply.Unresponsive)))
		}
		results := make([]Result, len(hits))
		for i, h := range hits {
			// Only Brave sends a description, and escapes it as HTML.
			results[i] = Result{URL: h.URL, Title: h.Title, Snippet: cmp.Or(h.Content, html.UnescapeString(h.Description))}
		}
		mayHaveMore := b.name == "searxng" || brave.More
		if !found.add(results) || !mayHaveMore {
			break
		}
	}
	return nil
}

// callAPI sends a request, unless the backend has asked for a pause that still lasts.
func (b *backend) callAPI(ctx context.Context, request fetch.Request) ([]byte, error) {
	if left := b.history.load().waitLeft(time.Now()); left > 0 {
		return nil, refused(b.title+" has asked for a pause", left)
	}
	request.Header.Set("Accept", "application/json")
	response, err := b.send(ctx, request)
	if err != nil {
		return nil, err
	}
	if response.Err() != nil {
		return nil, b.explain(response)
	}
	b.history.served()
	return response.Body, nil
}

// Tavily's own statuses.
const (
	statusPlanLimit     = 432
	statusSpendingLimit = 433
)

// explain turns a status of failure into an error, and remembers a refusal that will last.
func (b *backend) explain(response *fetch.Response) error {
	var said struct {
		Detail struct{ Error string } // Tavily
		Error  struct {
			Detail string // Brave
			// Tavily's keyless limit.
			Message    string
			RetryAfter float64 `json:"retry_after_seconds"`
		}
	}
	_ = json.Unmarshal(response.Body, &said) // a body of another shape only lacks the detail
	cause := fmt.Sprintf("cannot search %s: %v", b.title, response.Err())
	detail := cmp.Or(said.Detail.Error, said.Error.Detail, said.Error.Message)
	if detail != "" {
		cause += ": " + field(b.Project.Redact(detail))
	}
	status := response.Status
	isKeylessLimit := b.key == "" && said.Error.Message != ""
	isSpent := isKeylessLimit || slices.Contains([]int{http.StatusPaymentRequired, statusPlanLimit, statusSpendingLimit}, status)
	switch {
	case isSpent, status == http.StatusTooManyRequests:
		inBody := time.Duration(min(said.Error.RetryAfter, longestPause.Seconds())) * time.Second
		wait := min(max(response.RetryAfter(), inBody), longestPause)
		if isSpent || wait > 0 {
			b.history.update(func(t *traffic) { t.refuse(wait, time.Now()) })
		}
		return refused(cause, wait)
	case status == http.StatusForbidden && b.name == "searxng":
		return refused("SearXNG refused to answer in JSON (HTTP 403). Add json to search.formats in its settings.yml", 0)
	case status == http.StatusForbidden:
		return refused(cause, 0)
	// Brave answers 422 to a wrong key, and to a wrong parameter too.
	case status == http.StatusUnauthorized, strings.Contains(detail, "token"):
		return fmt.Errorf("%s\nCheck %s", cause, cmp.Or(b.keySetting, b.urlSetting))
	}
	return errors.New(cause)
}
