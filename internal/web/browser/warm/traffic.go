package warm

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"
)

const (
	// A request that has been answered this often with no new text is a poll.
	sameRequestChances = 2
	// So is one whose path has. A chain of queries to one API takes a few steps.
	samePathChances = 5
	// How long a stream or a long poll gets to bring its first content.
	streamGrace = 300 * time.Millisecond
)

// longPollName matches the URLs by which libraries and APIs call a request that is meant to stay open.
var longPollName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)long[-_]?poll|[/=]polling\b|/(poll|subscribe|comet)/?($|\?)|/(sockjs|socket\.io|signalr|cometd)\b|[?&]watch=(true|1)`)
})

// traffic follows a profile's requests, to tell which of them may still bring content.
type traffic struct {
	mu        sync.Mutex
	top       playwright.Frame
	inFlight  map[playwright.Request]pendingRequest
	emptyRuns map[string]int // by pendingRequest.path and by pendingRequest.whole: answers since the text last grew
	events    int            // requests begun and ended
	streams   int
	streamAt  time.Time // when the last stream opened
	changed   chan struct{}

	topURL, topFailure string
	topStatus          int
	topBegan           time.Time

	origins    map[string]bool // of the pages and frames since the last reset
	challenged bool            // a server asked for a password, which the browser may have kept
}

type pendingRequest struct {
	path     string // its URL, less the query
	whole    string // its method, URL and body
	began    time.Time
	topPage  bool
	polling  bool // it has been asked before, to no effect
	longPoll bool // by its name
}

// trafficState is a moment's view of the traffic.
type trafficState struct {
	events    int
	leaving   bool   // a new top-level page is on its way
	awaited   string // the URL of a request that may bring content
	longPolls bool   // all such requests are named as long polls
	stream    bool   // one has just opened
	alive     bool   // anything at all is open
}

func (t *traffic) watch(context playwright.BrowserContext) {
	t.inFlight, t.emptyRuns, t.changed = map[playwright.Request]pendingRequest{}, map[string]int{}, make(chan struct{}, 1)
	t.origins = map[string]bool{}
	context.OnRequest(t.begin)
	context.OnRequestFinished(t.end)
	context.OnRequestFailed(t.end)
	context.OnResponse(t.answered)
}

// follow makes page the one whose navigations count.
func (t *traffic) follow(page playwright.Page) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.top, t.topStatus = page.MainFrame(), 0
}

// reset forgets the requests of a page that is being left, which may never be heard of again.
func (t *traffic) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.inFlight)
	clear(t.emptyRuns)
	clear(t.origins)
	t.streams = 0
}

func (t *traffic) begin(request playwright.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch request.ResourceType() {
	case "eventsource":
		t.streams, t.streamAt = t.streams+1, time.Now()
	case "document", "script", "stylesheet", "xhr", "fetch":
		path, _, _ := strings.Cut(request.URL(), "?")
		body, _ := request.PostData()
		whole := request.Method() + " " + request.URL() + " " + body
		topPage := request.IsNavigationRequest() && request.Frame() == t.top
		if request.IsNavigationRequest() {
			t.origins[originOf(request.URL())] = true
		}
		if topPage {
			t.topURL, t.topStatus, t.topFailure = request.URL(), 0, ""
			t.topBegan = time.Now()
		}
		t.inFlight[request] = pendingRequest{
			path: path, whole: whole, began: time.Now(), topPage: topPage,
			polling:  t.emptyRuns[whole] >= sameRequestChances || t.emptyRuns[path] >= samePathChances,
			longPoll: request.ResourceType() != "script" && !request.IsNavigationRequest() && longPollName().MatchString(request.URL()),
		}
		t.events++
	}
}

func (t *traffic) answered(response playwright.Response) {
	t.mu.Lock()
	defer t.mu.Unlock()
	request := response.Request()
	t.challenged = t.challenged || response.Status() == http.StatusUnauthorized
	pending, known := t.inFlight[request]
	switch {
	case pending.topPage:
		t.topStatus = response.Status()
		clear(t.inFlight)
		t.inFlight[request] = pending
	case known && strings.HasPrefix(response.Headers()["content-type"], "text/event-stream"):
		delete(t.inFlight, request)
		t.streams, t.streamAt = t.streams+1, time.Now()
	}
}

func (t *traffic) end(request playwright.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	pending, known := t.inFlight[request]
	if !known {
		return
	}
	if err := request.Failure(); err != nil && pending.topPage {
		t.topFailure = err.Error()
	}
	delete(t.inFlight, request)
	t.emptyRuns[pending.path]++
	t.emptyRuns[pending.whole]++
	t.events++
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// ignore stops waiting for the requests for some URLs.
func (t *traffic) ignore(urls []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.inFlight, func(request playwright.Request, _ pendingRequest) bool { return slices.Contains(urls, request.URL()) })
}

// textGrew gives every URL another chance to be more than a poll.
func (t *traffic) textGrew() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.emptyRuns)
}

// state considers only the requests that began after since.
func (t *traffic) state(since time.Time) trafficState {
	t.mu.Lock()
	defer t.mu.Unlock()
	view := trafficState{events: t.events, alive: len(t.inFlight)+t.streams > 0}
	view.stream = t.streamAt.After(since) && time.Since(t.streamAt) < streamGrace
	for _, pending := range t.inFlight {
		if pending.began.After(since) && (pending.topPage || !pending.polling) {
			view.longPolls = (view.longPolls || view.awaited == "") && pending.longPoll && time.Since(pending.began) > streamGrace
			view.awaited = pending.path
			view.leaving = view.leaving || pending.topPage && t.topStatus == 0
		}
	}
	return view
}

// stayedAt reports whether every page and frame since the last reset came from origin, with no password asked for.
func (t *traffic) stayedAt(origin string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.origins) == 1 && t.origins[origin] && !t.challenged
}

// status is that of the top-level page, or 0 if it has none.
func (t *traffic) status() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.topStatus
}

// lastNavigation is when a top-level page was last requested.
func (t *traffic) lastNavigation() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.topBegan
}

// destination is the last top-level URL requested, and the browser's word for its failure, if it failed.
func (t *traffic) destination() (target, failure string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.topURL, t.topFailure
}
