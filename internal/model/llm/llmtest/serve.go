package llmtest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

func (p *Provider) serve(w http.ResponseWriter, r *http.Request) {
	provider, route, _ := strings.Cut(r.URL.Path, "/v1/")
	provider = strings.Trim(provider, "/")
	key := r.Header.Get("Authorization")
	switch {
	case route == "chat/completions" || route == "responses" || route == "messages":
		p.answer(w, r, provider, route)
	case !authorised(provider, key):
		send(w, badKey(key))
	case route == "models":
		sendJSON(w, object{"object": "list", "data": []object{{"id": Model, "object": "model"}}})
	case strings.HasPrefix(route, "files"), strings.HasPrefix(route, "batches"):
		p.serveBatchAPI(w, r, provider, route)
	default:
		http.NotFound(w, r)
	}
}

func authorised(provider, header string) bool {
	return header == "Bearer "+Key || header == "" && (provider == "" || provider == "local")
}

func (p *Provider) answer(w http.ResponseWriter, r *http.Request, provider, route string) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	parse, write, key := parseChat, writeChat, r.Header.Get("Authorization")
	switch route {
	case "responses":
		parse, write = parseResponses, writeResponses
	case "messages":
		parse, write, key = parseMessages, writeMessages, "Bearer "+r.Header.Get("X-Api-Key")
	}
	request, err := parse(body)
	request.Header, request.provider = r.Header, provider
	p.note(request)
	if !authorised(provider, key) {
		send(w, badKey(key))
		return
	}
	if err == nil {
		err = request.check()
	}
	if err != nil {
		send(w, BadRequest(err.Error()))
		return
	}
	latency, admitted := p.meter.admit(r.Context(), w)
	if !admitted {
		return
	}
	reply := p.next(request)
	awake := p.pause(r, latency+reply.Delay, reply.Stall)
	p.meter.release()
	switch {
	case !awake:
	case reply.Status != 0:
		send(w, reply)
	default:
		write(w, request, reply)
	}
}

// pause reports false if the client left, or the server closed, before the time was up.
func (p *Provider) pause(r *http.Request, delay time.Duration, forever bool) bool {
	var over <-chan time.Time
	if !forever {
		if delay == 0 {
			return true
		}
		over = time.After(delay)
	}
	select {
	case <-over:
		return true
	case <-r.Context().Done():
	case <-p.closing:
	}
	return false
}

func send(w http.ResponseWriter, reply Reply) {
	w.Header().Set("Content-Type", "application/json")
	for name, value := range reply.Header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(reply.Status)
	fmt.Fprint(w, reply.Body)
}

func sendJSON(w http.ResponseWriter, value any) {
	send(w, Reply{Status: http.StatusOK, Body: string(marshal(value))})
}

// sendWhole sends an answer in one piece.
func sendWhole(w http.ResponseWriter, reply Reply, answer any) {
	reply.Status, reply.Body = http.StatusOK, string(marshal(answer))
	if reply.Break {
		reply.Body = reply.Body[:len(reply.Body)/2]
	}
	send(w, reply)
}

// events starts a stream and returns the function that sends one event.
func events(w http.ResponseWriter) func(name string, data any) {
	w.Header().Set("Content-Type", "text/event-stream")
	return func(name string, data any) {
		if name != "" {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", marshal(data))
		w.(http.Flusher).Flush()
	}
}

// typedEvents is events for the APIs in which an event's data repeats its name.
func typedEvents(w http.ResponseWriter) func(name string, fields object) {
	send := events(w)
	return func(name string, fields object) {
		fields["type"] = name
		send(name, fields)
	}
}

// pieces cuts text up as a stream would.
func pieces(text string) (all []string) {
	for runes := []rune(text); len(runes) > 0; {
		n := min(len(runes), max(4, len(text)/50))
		all, runes = append(all, string(runes[:n])), runes[n:]
	}
	return all
}

// Every answer reports this usage, so that tests can add it up.
const (
	InputTokens  = 10
	OutputTokens = 5
	CachedTokens = 8 // of the input, where the request marks something for the cache
)
