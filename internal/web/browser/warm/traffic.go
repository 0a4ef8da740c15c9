package warm

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
)

const (
	keptRequests = 1000
	// A request that has been answered this often with no new text is a poll.
	sameRequestChances = 2
	// So is one whose path has. A chain of queries to one API takes a few steps.
	samePathChances = 5
	// How long a stream or a long poll gets to bring its first content.
	streamGrace = 300 * time.Millisecond
)

// longPollName matches the URLs by which libraries and APIs name a request that is meant to stay open.
var longPollName = plain.Pattern(`(?i)long[-_]?poll|[/=]polling\b|/(poll|comet)/?($|\?)|/(sockjs|socket\.io|signalr|cometd)\b|[?&]watch=(true|1)`)

// traffic is a profile's requests since its page was opened. It tells which of them may still bring content.
type traffic struct {
	changed chan bool // gets a token when one of those ends

	mu        sync.Mutex
	log       []*exchange
	count     int
	top       playwright.Frame
	page      *exchange      // the last request for a top-level page; never nil
	arrived   time.Time      // earlier requests are of a page that has gone, and may never be heard of again
	emptyRuns map[string]int // by exchange.path and by exchange.whole: answers since the text last grew
	events    int            // requests for content that have begun and ended
}

// exchange is a request or a WebSocket, and what came of it. The traffic's lock guards it.
type exchange struct {
	number            int
	method, url, kind string
	request           playwright.Request  // nil for a WebSocket
	response          playwright.Response // nil until it comes
	status            int
	began             time.Time
	took              time.Duration // until the response
	failure           string        // why no response came, or what is wrong with one that says OK
	body              []byte        // the response's, if it was read at once
	messages          []string      // a WebSocket's

	path, whole string // its URL less the query; and its method, URL and body
	open        bool   // it may bring content, and has not ended
	stream      bool   // or a long poll
	polling     bool   // it has been asked before, to no effect
}

// trafficState is a moment's view of the traffic.
type trafficState struct {
	events  int
	leaving bool   // a new top-level page is on its way
	awaited string // the URL of a request that may bring content
	stream  bool   // one has just opened
	alive   bool   // anything at all is open
}

func (t *traffic) watch(context playwright.BrowserContext) {
	t.emptyRuns, t.changed = map[string]int{}, make(chan bool, 1)
	context.OnRequest(t.begin)
	context.OnResponse(t.answered)
	context.OnRequestFinished(t.end)
	context.OnRequestFailed(t.end)
}

func (t *traffic) locked(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

// follow makes page the one whose navigations count.
func (t *traffic) follow(page playwright.Page) {
	t.locked(func() { t.top, t.page = page.MainFrame(), new(exchange) })
}

// leave stops waiting for the requests of a page that is being left.
func (t *traffic) leave() {
	t.locked(func() { t.arrived, t.emptyRuns = time.Now(), map[string]int{} })
}

// forgetPolls gives every URL another chance to be more than a poll.
func (t *traffic) forgetPolls() { t.locked(func() { clear(t.emptyRuns) }) }

func (t *traffic) clearLog() { t.locked(func() { t.log, t.count = nil, 0 }) }

// add must be called with the lock held.
func (t *traffic) add(e *exchange) {
	if len(t.log) == keptRequests {
		oldest := max(0, slices.IndexFunc(t.log, (*exchange).isLoadedAsset))
		t.log = slices.Delete(t.log, oldest, oldest+1)
	}
	t.count++
	e.number, e.began = t.count, time.Now()
	t.log = append(t.log, e)
}

func (t *traffic) begin(request playwright.Request) {
	e := &exchange{request: request, method: request.Method(), url: request.URL(), kind: request.ResourceType()}
	body, _ := request.PostData()
	e.path, _, _ = strings.Cut(e.url, "?")
	e.whole = e.method + " " + e.url + " " + plain.Digest(body)
	e.stream = e.kind == "eventsource" || e.isData() && longPollName().MatchString(e.url)
	e.open = e.stream || e.isData() || slices.Contains([]string{"document", "script", "stylesheet"}, e.kind)
	t.locked(func() {
		t.add(e)
		if e.open {
			t.events++
		}
		if request.IsNavigationRequest() && request.Frame() == t.top {
			t.page = e
		} else {
			e.polling = t.emptyRuns[e.whole] >= sameRequestChances || t.emptyRuns[e.path] >= samePathChances
		}
	})
}

// update changes a request's exchange, if the log still has it.
func (t *traffic) update(request playwright.Request, change func(*exchange)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range slices.Backward(t.log) {
		if e.request == request {
			change(e)
			return
		}
	}
}

func (t *traffic) answered(response playwright.Response) {
	t.update(response.Request(), func(e *exchange) {
		e.response, e.status, e.took = response, response.Status(), time.Since(e.began)
		e.stream = e.stream || strings.HasPrefix(response.Headers()["content-type"], "text/event-stream")
		if e == t.page {
			t.arrived = time.Now()
		}
	})
}

func (t *traffic) end(request playwright.Request) {
	t.update(request, func(e *exchange) {
		if err := request.Failure(); err != nil {
			e.failure = err.Error()
		}
		if !e.open {
			return
		}
		e.open = false
		t.emptyRuns[e.path]++
		t.emptyRuns[e.whole]++
		t.events++
		offer(t.changed, true)
	})
}

// state considers only the requests that began after since, and none for the URLs in ignored.
func (t *traffic) state(since time.Time, ignored ...string) trafficState {
	t.mu.Lock()
	defer t.mu.Unlock()
	view := trafficState{events: t.events}
	for _, e := range t.log {
		if !e.open || e != t.page && e.began.Before(t.arrived) || slices.Contains(ignored, e.url) {
			continue
		}
		view.alive = true
		switch {
		case e.began.Before(since):
		case e.stream:
			view.stream = view.stream || time.Since(e.began)-e.took < streamGrace
		case !e.polling:
			view.awaited = e.path
			view.leaving = view.leaving || e == t.page && e.status == 0
		}
	}
	return view
}

// document is the last request for a top-level page. It is the zero value if there has been none.
func (t *traffic) document() (page exchange) {
	t.locked(func() { page = *t.page })
	return page
}

// all returns a copy of the log.
func (t *traffic) all() (log []exchange) {
	t.locked(func() {
		for _, e := range t.log {
			log = append(log, *e)
		}
	})
	return log
}

func (e *exchange) isData() bool { return e.kind == "fetch" || e.kind == "xhr" }

func (e *exchange) isLoadedAsset() bool {
	isAsset := slices.Contains([]string{"script", "stylesheet", "image", "font", "media", "manifest"}, e.kind)
	return isAsset && e.status > 0 && e.status < 400
}
