package search

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

const (
	duckDuckGoURL      = "https://html.duckduckgo.com/"
	duckDuckGoMaxPages = 14
)

// route is one way to ask. When one is challenged, the next may still be served.
type route uint8

const (
	htmlPage route = iota
	litePage
	inBrowser
	routes
)

var errChallenged = errors.New("challenged")

// searchDuckDuckGo reads the results pages that work without JavaScript, by the first route that is not challenged.
func (b *backend) searchDuckDuckGo(ctx context.Context, query string, found *collector) error {
	first := htmlPage
	if t := b.history.load(); remaining(detourTime, t.DetourAt, time.Now()) > 0 {
		first = t.Detour
	}
	for tried := range routes {
		way := (first + tried) % routes
		if way == inBrowser && !b.hasBrowser() {
			continue
		}
		switch err := b.follow(ctx, way, query, found); {
		case err == nil:
			if tried > 0 {
				b.history.update(func(t *traffic) { t.Detour, t.DetourAt = way, time.Now() })
			}
			return nil
		case errors.Is(err, errChallenged):
		case tried == 0 && way != inBrowser, ctx.Err() != nil, fault.Code(err) == fault.CodeRefused:
			return err
		default:
			// A detour that breaks leaves the block as the thing to report.
			b.notef("%v", err)
		}
	}
	return b.history.coolDown(0)
}

// follow takes results from one route, page after page.
func (b *backend) follow(ctx context.Context, way route, query string, found *collector) error {
	form := url.Values{"q": {withoutBangs(b.options.withSite(query))}, "b": {""}, "kl": {b.options.Region}}
	if b.options.Time != "" {
		form.Set("df", b.options.Time[:1])
	}
	// An earlier route may have given the first pages already, so only this route's own repeats mean the end.
	var own collector
	for number := range duckDuckGoMaxPages {
		page, err := b.load(ctx, way, form, number > 0)
		if err != nil {
			return err
		}
		b.history.served()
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

func (b *backend) load(ctx context.Context, way route, form url.Values, later bool) (resultsPage, error) {
	turn, err := b.waitTurn(ctx)
	if err != nil {
		return resultsPage{}, err
	}
	defer func() { b.history.endTurn(turn) }()
	target := b.url("html/", nil)
	if way == litePage {
		target = b.url("lite/", nil)
		if b.base.String() == duckDuckGoURL {
			target.Host = "lite.duckduckgo.com"
		}
	}
	retry := func(last *fetch.Response) bool {
		if !unlessRateLimited(last) {
			return false
		}
		b.history.endTurn(turn)
		next, err := b.waitTurn(ctx)
		turn = next
		return err == nil
	}
	var response *fetch.Response
	if way == inBrowser {
		response, err = b.visit(ctx, form)
	} else {
		response, err = b.send(ctx, fetch.Request{URL: target, Body: []byte(form.Encode()), Header: formHeader(target, form), Again: retry})
	}
	// The other processes must keep a pause too.
	switch {
	case fault.Code(err) == fault.CodeRefused:
		return resultsPage{}, b.history.coolDown(coolDownTime)
	case err != nil:
		return resultsPage{}, err
	case response.Err() != nil && response.RetryAfter() > requestTimeout:
		return resultsPage{}, b.history.coolDown(response.RetryAfter())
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
		return page, errors.New("DuckDuckGo sent a page whose format is unknown: it has no results, no notice of none, and no challenge.\n" +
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

// hasBrowser reports whether a browser is ready. A search never downloads one.
func (b *backend) hasBrowser() bool {
	setup, err := browser.Find(b.Project)
	return err == nil && setup.Missing() == nil
}

// visit asks for a results page in the warm browser, whose handshake is a real one.
func (b *backend) visit(ctx context.Context, form url.Values) (*fetch.Response, error) {
	client := browser.Client{Project: b.Project}
	visit := browser.Visit{URL: b.url("html/", form).String(), Timeout: requestTimeout}
	if b.base.String() != duckDuckGoURL {
		visit.Reach = fetch.Anywhere
	}
	page, err := client.Render(ctx, visit)
	if err != nil {
		return nil, fmt.Errorf("cannot search DuckDuckGo in the browser: %w", err)
	}
	return &fetch.Response{Status: page.Status, Body: []byte(page.HTML)}, nil
}
