package warm

import (
	"regexp"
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

// longPollName matches the addresses by which libraries and APIs call a request that is meant to stay open.
var longPollName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)long[-_]?poll|[/=]polling\b|/(poll|subscribe|comet)/?($|\?)|/(sockjs|socket\.io|signalr|cometd)\b|[?&]watch=(true|1)`)
})

// traffic follows a tab's requests, to tell which of them may still bring content.
type traffic struct {
	mu        sync.Mutex
	top       playwright.Frame
	inFlight  map[playwright.Request]flight
	fruitless map[string]int // by flight.path and by flight.whole: answers since the text last grew
	events    int            // requests begun and ended
	streams   int
	streamAt  time.Time // when the last stream opened
	changed   chan struct{}

	topURL, topFailure string
	topStatus          int
}

type flight struct {
	path     string // its address, less the query
	whole    string // its method, address and body
	began    time.Time
	topPage  bool
	polling  bool // it has been asked before, to no effect
	longPoll bool // by its name
}

// outlook is a moment's view of the traffic.
type outlook struct {
	events    int
	leaving   bool   // a new top-level page is on its way
	awaited   string // the address of a request that may bring content
	longPolls bool   // all such requests are named as long polls
	stream    bool   // one has just opened
	alive     bool   // anything at all is open
}

func (t *traffic) watch(context playwright.BrowserContext) {
	t.inFlight, t.fruitless, t.changed = map[playwright.Request]flight{}, map[string]int{}, make(chan struct{}, 1)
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
	clear(t.fruitless)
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
		if topPage {
			t.topURL, t.topStatus, t.topFailure = request.URL(), 0, ""
		}
		t.inFlight[request] = flight{
			path: path, whole: whole, began: time.Now(), topPage: topPage,
			polling:  t.fruitless[whole] >= sameRequestChances || t.fruitless[path] >= samePathChances,
			longPoll: request.ResourceType() != "script" && !request.IsNavigationRequest() && longPollName().MatchString(request.URL()),
		}
		t.events++
	}
}

func (t *traffic) answered(response playwright.Response) {
	t.mu.Lock()
	defer t.mu.Unlock()
	request := response.Request()
	flight, known := t.inFlight[request]
	switch {
	case flight.topPage:
		t.topStatus = response.Status()
		clear(t.inFlight)
		t.inFlight[request] = flight
	case known && strings.HasPrefix(response.Headers()["content-type"], "text/event-stream"):
		delete(t.inFlight, request)
		t.streams, t.streamAt = t.streams+1, time.Now()
	}
}

func (t *traffic) end(request playwright.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	flight, known := t.inFlight[request]
	if !known {
		return
	}
	if err := request.Failure(); err != nil && flight.topPage {
		t.topFailure = err.Error()
	}
	delete(t.inFlight, request)
	t.fruitless[flight.path]++
	t.fruitless[flight.whole]++
	t.events++
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// textGrew gives every address another chance to be more than a poll.
func (t *traffic) textGrew() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.fruitless)
}

// look considers only the requests that began after since.
func (t *traffic) look(since time.Time) outlook {
	t.mu.Lock()
	defer t.mu.Unlock()
	view := outlook{events: t.events, alive: len(t.inFlight)+t.streams > 0}
	view.stream = t.streamAt.After(since) && time.Since(t.streamAt) < streamGrace
	for _, flight := range t.inFlight {
		if flight.began.After(since) && (flight.topPage || !flight.polling) {
			view.longPolls = (view.longPolls || view.awaited == "") && flight.longPoll && time.Since(flight.began) > streamGrace
			view.awaited = flight.path
			view.leaving = view.leaving || flight.topPage && t.topStatus == 0
		}
	}
	return view
}

// status is that of the top-level page, or 0 if it has none.
func (t *traffic) status() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.topStatus
}

// destination is the last top-level address requested, and the browser's word for its failure, if it failed.
func (t *traffic) destination() (address, failure string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.topURL, t.topFailure
}
