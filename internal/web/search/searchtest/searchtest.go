// Package searchtest imitates DuckDuckGo on loopback, for tests and benchmarks.
//
// It serves the html and the lite page, with an ad, wrapped links and paging by a Next form,
// and it can block as the real service has been seen to. The markup is our
// own, with the real classes.
package searchtest

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Result is one hit to serve.
type Result struct{ URL, Title, Snippet string }

// Request is a request that the server got.
type Request struct {
	Page       string // html or lite
	Form       url.Values
	Browser    bool // it came from Chromium
	Challenged bool
}

// Config says how a server behaves. The zero value answers every query with 25 results, and never blocks.
type Config struct {
	// Results gives all the results for a query.
	Results func(query string) []Result
	// Challenge, if set, chooses requests to answer with the challenge page.
	Challenge func(Request) bool
	// Limit blocks a ninth request within 18 seconds, and all later ones until two minutes pass in silence.
	Limit bool
	// Pages, if set, serves every other path, so that results can lead somewhere.
	Pages http.Handler
}

// Server is a running imitation. Close it when done.
type Server struct {
	*httptest.Server
	config Config

	mu       sync.Mutex
	requests []Request
	times    []time.Time
	blocked  bool
}

// Start starts a server. A result's URL that begins with a slash is taken as a path on it.
func Start(config Config) *Server {
	if config.Results == nil {
		config.Results = func(query string) []Result { return Numbered(query, 25) }
	}
	s := &Server{config: config}
	mux := http.NewServeMux()
	mux.HandleFunc("/html/{$}", s.serve)
	mux.HandleFunc("/lite/{$}", s.serve)
	if config.Pages != nil {
		mux.Handle("/", config.Pages)
	}
	s.Server = httptest.NewUnstartedServer(mux)
	s.Start()
	return s
}

// Numbered makes up results, which lead to /page/1 and so on.
func Numbered(query string, count int) []Result {
	results := make([]Result, count)
	for i := range results {
		results[i] = Result{fmt.Sprintf("/page/%d", i+1), fmt.Sprintf("Page %d", i+1), "All about " + query + "."}
	}
	return results
}

// Env is the setting that points devinify at this server, as NAME=value.
func (s *Server) Env() string { return "DEVINIFY_DDG_URL=" + s.URL }

// Requests returns the searches received so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// record notes a request and reports whether it is to be challenged.
func (s *Server) record(request Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(s.times)
	s.blocked = s.config.Limit && (s.blocked && time.Since(s.times[n-1]) < 2*time.Minute || n >= 8 && time.Since(s.times[n-8]) < 18*time.Second)
	request.Challenged = request.Challenged || s.blocked || s.config.Challenge != nil && s.config.Challenge(request)
	s.requests, s.times = append(s.requests, request), append(s.times, time.Now())
	return request.Challenged
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	query := r.FormValue("q")
	offset, _ := strconv.Atoi(r.FormValue("s"))
	token := fmt.Sprintf("4-%x", query+r.UserAgent())
	request := Request{Page: strings.Trim(r.URL.Path, "/"), Form: r.Form, Browser: strings.Contains(r.UserAgent(), "Chrome")}
	request.Challenged = offset > 0 && r.FormValue("vqd") != token
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	switch {
	case s.record(request):
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprint(w, `<!DOCTYPE html><form id="challenge-form"><p class="anomaly-modal__title">Pick every duck.</p></form>`)
	case strings.HasPrefix(query, "!") || strings.Contains(query, " !"):
		http.Redirect(w, r, "/bang", http.StatusSeeOther)
	default:
		s.list(w, request, max(offset, 0), token)
	}
}

func (s *Server) list(w io.Writer, request Request, offset int, token string) {
	query, size := request.Form.Get("q"), 10
	if offset > 0 {
		size = 15
	}
	all := s.config.Results(query)
	fmt.Fprintf(w, `<!DOCTYPE html><title>%s at DuckDuckGo</title><div id="links">`, html.EscapeString(query))
	if offset >= len(all) {
		fmt.Fprint(w, `<div class="result web-result"><div class="no-results__message">Nothing came up.</div></div></div>`)
		return
	}
	row, ad, usual := `<div class="result %s"><h2><a class="result__a" href="%s">%s</a></h2><a class="result__snippet">%s</a></div>`, "result--ad", "web-result"
	if request.Page == "lite" {
		row, ad, usual = `<table><tr class="%s"><td><a class='result-link' href="%s">%s</a><tr><td class='result-snippet'>%s</table>`, "result-sponsored", ""
	}
	write := func(class string, r Result) {
		if strings.HasPrefix(r.URL, "/") {
			r.URL = s.URL + r.URL
		}
		link := "//duckduckgo.com/l/?uddg=" + strings.ReplaceAll(url.QueryEscape(r.URL), "-", "%2D") + "&amp;rut=0f"
		fmt.Fprintf(w, row+"\n", class, link, html.EscapeString(r.Title), html.EscapeString(r.Snippet))
	}
	write(ad, Result{"https://duckduckgo.com/y.js?ad_domain=shop.example", "Buy now", "An advertisement."})
	for _, result := range all[offset:min(offset+size, len(all))] {
		write(usual, result)
	}
	form := func(button string, offset int) {
		fmt.Fprintf(w, `<form method="post"><input type="submit" value="%s">`, button)
		for name, value := range map[string]string{"q": query, "s": strconv.Itoa(offset), "vqd": token, "kl": request.Form.Get("kl")} {
			fmt.Fprintf(w, `<input type="hidden" name="%s" value="%s">`, name, html.EscapeString(value))
		}
		fmt.Fprint(w, "</form>")
	}
	if offset > 0 {
		form("Previous", 0)
	}
	if offset+size < len(all) {
		form("Next", offset+size)
	}
	fmt.Fprint(w, "</div>")
}
