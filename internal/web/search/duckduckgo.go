package search

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/web/fetch"
)

const (
	duckDuckGoSetting  = "DEVINIFY_DDG_URL"
	duckDuckGoURL      = "https://html.duckduckgo.com/"
	duckDuckGoLiteURL  = "https://lite.duckduckgo.com/lite/"
	duckDuckGoMaxQuery = 499
	duckDuckGoMaxPages = 14
)

// duckDuckGo reads the two results pages that work without JavaScript.
type duckDuckGo struct{ *service }

// route is one way to ask. When one is challenged, the next may still be served.
type route int

const (
	htmlPage route = iota
	litePage
	inBrowser
	routes
)

var errChallenged = errors.New("challenged")

func (d duckDuckGo) check(r request) error {
	return d.checkLength(withoutBangs(r.withSite()), duckDuckGoMaxQuery)
}

func (d duckDuckGo) search(ctx context.Context, r request, found *collector) error {
	first, challenged := d.history.firstRoute(ctx), false
	for tried := range routes {
		way := (first + tried) % routes
		if way == inBrowser && !d.haveBrowser() {
			continue
		}
		err := d.follow(ctx, way, r, found)
		isDetour := challenged || way == inBrowser
		switch {
		case err == nil:
			if tried > 0 {
				d.history.preferRoute(ctx, way)
			}
			return nil
		case errors.Is(err, errChallenged):
			challenged = true
		case !isDetour, ctx.Err() != nil, fault.Code(err) == fault.CodeRefused, errors.Is(err, fault.ErrNoNetwork):
			return err
		default:
			// A detour that breaks leaves the block as the thing to report.
			d.notef("%v", err)
		}
	}
	return d.history.coolDown(ctx, 0)
}

// follow takes results from one route, page after page.
func (d duckDuckGo) follow(ctx context.Context, way route, r request, found *collector) error {
	form := url.Values{"q": {withoutBangs(r.withSite())}, "b": {""}, "kl": {r.Region}}
	if r.Time != "" {
		form.Set("df", r.Time)
	}
	// An earlier route may have given the first pages already, so only this route's own repeats mean the end.
	var own collector
	for number := range duckDuckGoMaxPages {
		page, err := d.load(ctx, way, form, number > 0)
		if err != nil {
			return err
		}
		d.history.served(ctx)
		found.add(page.results)
		repeats := !own.add(page.results) && number > 0
		if repeats || found.full() || page.next == nil {
			break
		}
		form.Del("b")
		maps.Copy(form, page.next)
	}
	return nil
}

func (d duckDuckGo) load(ctx context.Context, way route, form url.Values, later bool) (resultsPage, error) {
	turn, err := d.waitTurn(ctx)
	if err != nil {
		return resultsPage{}, err
	}
	defer func() { d.history.endTurn(ctx, turn) }()
	target := d.routeURL(way)
	retry := func(last *fetch.Response) bool {
		if !unlessRateLimited(last) {
			return false
		}
		d.history.endTurn(ctx, turn)
		next, err := d.waitTurn(ctx)
		turn = next
		return err == nil
	}
	var response *fetch.Response
	if way == inBrowser {
		response, err = d.visit(ctx, target, form)
	} else {
		response, err = d.send(ctx, fetch.Request{URL: target, Body: []byte(form.Encode()), Header: formHeader(target, form), Again: retry})
	}
	// The other processes must keep a pause too.
	switch {
	case fault.Code(err) == fault.CodeRefused:
		return resultsPage{}, d.history.coolDown(ctx, coolDownTime)
	case err != nil:
		return resultsPage{}, err
	case response.Err() != nil && response.RetryAfter() > requestTimeout:
		return resultsPage{}, d.history.coolDown(ctx, response.RetryAfter())
	}
	return interpret(response, later)
}

func (d duckDuckGo) routeURL(way route) *url.URL {
	switch {
	case way != litePage:
		return d.url("html/", nil)
	case d.base.String() == duckDuckGoURL:
		lite, _ := url.Parse(duckDuckGoLiteURL)
		return lite
	}
	return d.url("lite/", nil)
}

func interpret(response *fetch.Response, later bool) (resultsPage, error) {
	page := parseResultsPage(response.Body)
	switch status := response.Status; {
	case status == http.StatusForbidden && later:
		// Some regions never get a second page. That is no block, and no reason to cool down.
		return page, fault.Refused("DuckDuckGo refused the next page (HTTP 403)")
	case status == http.StatusForbidden, status == http.StatusTooManyRequests, page.kind == challengePage,
		status == http.StatusAccepted && page.kind == unknownPage:
		return page, errChallenged
	case response.Err() != nil:
		return page, fmt.Errorf("cannot search DuckDuckGo: %w", response.Err())
	case page.kind == unknownPage:
		return page, errors.New("DuckDuckGo sent a page whose layout is unknown: it has no results, no notice of none, and no challenge.\n" +
			"Update devinify, or choose another backend with " + orderSetting)
	}
	return page, nil
}

// formHeader is what a browser sends with the page's own form.
func formHeader(target *url.URL, form url.Values) http.Header {
	cookies := "kl=" + url.QueryEscape(form.Get("kl"))
	if period := form.Get("df"); period != "" {
		cookies += "; df=" + url.QueryEscape(period)
	}
	return http.Header{
		"Content-Type":    {"application/x-www-form-urlencoded"},
		"Accept":          {"text/html"},
		"Accept-Language": {"en-US,en;q=0.9"},
		"Referer":         {target.Scheme + "://" + target.Host + target.EscapedPath()},
		"Cookie":          {cookies},
		"Sec-Fetch-Dest":  {"document"},
		"Sec-Fetch-Mode":  {"navigate"},
		"Sec-Fetch-Site":  {"same-origin"},
		"Sec-Fetch-User":  {"?1"},
	}
}

// withoutBangs quotes the words, such as !important, that DuckDuckGo would take as an order to redirect.
func withoutBangs(query string) string {
	words := strings.Split(query, " ")
	inPhrase := false
	for i, word := range words {
		rest, isBang := strings.CutPrefix(word, "!")
		next, _ := utf8.DecodeRuneInString(rest)
		if !inPhrase && (isBang && (rest == "" || unicode.IsLetter(next) || unicode.IsDigit(next)) || i == 0 && strings.HasPrefix(word, `\`)) {
			words[i] = "'" + word + "'"
		}
		inPhrase = inPhrase != (strings.Count(word, `"`)%2 == 1)
	}
	return strings.Join(words, " ")
}
