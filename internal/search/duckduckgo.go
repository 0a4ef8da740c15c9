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

	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/fetch"
)

const (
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
	pace := d.engine.pacerFor(d.service)
	first, challenged := pace.openRoute(ctx), false
	for tried := range routes {
		way := (first + tried) % routes
		if way == inBrowser && !d.haveBrowser() {
			continue
		}
		err := d.follow(ctx, way, r, found)
		switch {
		case err == nil && tried > 0:
			pace.preferRoute(ctx, way)
			return nil
		case errors.Is(err, errChallenged):
			challenged = true
		case err == nil, !challenged && way != inBrowser, ctx.Err() != nil, fault.Code(err) == fault.CodeRefused, errors.Is(err, fault.ErrNoNetwork):
			return err
		default:
			// A detour that breaks leaves the block as the thing to report.
			d.engine.notef("%v", err)
		}
	}
	return pace.coolDown(ctx)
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
		found.add(page.results)
		if !own.add(page.results) && number > 0 || found.full() || page.next == nil {
			break
		}
		form.Del("b")
		maps.Copy(form, page.next)
	}
	return nil
}

func (d duckDuckGo) load(ctx context.Context, way route, form url.Values, later bool) (resultsPage, error) {
	pace := d.engine.pacerFor(d.service)
	turn, err := pace.wait(ctx)
	if err != nil {
		return resultsPage{}, err
	}
	defer func() { pace.finish(ctx, turn) }()
	address := d.base.JoinPath("html/")
	if way == litePage {
		address = d.base.JoinPath("lite/")
		if d.base.String() == duckDuckGoURL {
			address, _ = url.Parse(duckDuckGoLiteURL)
		}
	}
	var response *fetch.Response
	if way == inBrowser {
		response, err = d.visit(ctx, address, form)
	} else {
		response, err = d.send(ctx, fetch.Request{
			URL: address, Body: []byte(form.Encode()), Header: formHeader(address, form),
			Again: func(last *fetch.Response) bool {
				if last != nil && last.Status == http.StatusTooManyRequests {
					return false
				}
				pace.finish(ctx, turn)
				next, err := pace.wait(ctx)
				turn = next
				return err == nil
			},
		})
	}
	if fault.Code(err) == fault.CodeRefused {
		// It asked for a long pause, which the other processes must keep too.
		d.engine.notef("%v", err)
		err = pace.coolDown(ctx)
	}
	if err != nil {
		return resultsPage{}, err
	}
	return interpret(response, later)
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
			"Update devinify, or use another backend (see --help)")
	}
	return page, nil
}

// formHeader is what a browser sends with the page's own form.
func formHeader(address *url.URL, form url.Values) http.Header {
	cookies := "kl=" + url.QueryEscape(form.Get("kl"))
	if period := form.Get("df"); period != "" {
		cookies += "; df=" + url.QueryEscape(period)
	}
	return http.Header{
		"Content-Type":    {"application/x-www-form-urlencoded"},
		"Accept":          {"text/html"},
		"Accept-Language": {"en-US,en;q=0.9"},
		"Referer":         {address.Scheme + "://" + address.Host + address.EscapedPath()},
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
