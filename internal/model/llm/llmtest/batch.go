package llmtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

const maxBatchLines = 50_000

// store is the state of the Batch API.
type store struct {
	mu         sync.Mutex
	files      map[string][]byte
	batches    []*batch
	held       bool
	queueLimit int
}

type batch struct {
	ID       string            `json:"id"`
	Status   string            `json:"status"`
	Input    string            `json:"input_file_id"`
	Output   string            `json:"output_file_id,omitempty"`
	Failures string            `json:"error_file_id,omitempty"`
	Metadata map[string]string `json:"metadata"`
	Errors   object            `json:"errors,omitempty"`
	Counts   struct {
		Total     int `json:"total"`
		Completed int `json:"completed"`
		Failed    int `json:"failed"`
	} `json:"request_counts"`
}

// HoldBatches keeps batches in progress while held is true. Otherwise a batch
// is worked through when it is first looked at. A reply that stalls expires.
func (p *Provider) HoldBatches(held bool) {
	p.store.mu.Lock()
	defer p.store.mu.Unlock()
	p.store.held = held
}

// LimitQueue fails a batch that has more tokens than this. A token is four bytes of its file.
func (p *Provider) LimitQueue(tokens int) {
	p.store.mu.Lock()
	defer p.store.mu.Unlock()
	p.store.queueLimit = tokens
}

// Batches returns the number of requests in each batch submitted so far.
func (p *Provider) Batches() (sizes []int) {
	p.store.mu.Lock()
	defer p.store.mu.Unlock()
	for _, b := range p.store.batches {
		sizes = append(sizes, b.Counts.Total)
	}
	return sizes
}

func (p *Provider) serveBatchAPI(w http.ResponseWriter, r *http.Request, provider, route string) {
	s := &p.store
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, id, _ := strings.Cut(strings.TrimSuffix(route, "/content"), "/")
	index := slices.IndexFunc(s.batches, func(b *batch) bool { return b.ID == id })
	switch call := r.Method + " " + kind; {
	case call == "POST files":
		file, _, err := r.FormFile("file")
		if err != nil || r.FormValue("purpose") != "batch" {
			send(w, BadRequest("expected a file whose purpose is batch"))
			return
		}
		defer file.Close()
		content, _ := io.ReadAll(file)
		sendJSON(w, object{"id": p.keep(content), "object": "file", "purpose": "batch"})
	case call == "GET files" && s.files[id] != nil:
		_, _ = w.Write(s.files[id])
	case call == "DELETE files" && s.files[id] != nil:
		delete(s.files, id)
		sendJSON(w, object{"id": id, "deleted": true})
	case call == "POST batches" && id == "":
		b := &batch{}
		if json.NewDecoder(r.Body).Decode(b) != nil || s.files[b.Input] == nil {
			send(w, BadRequest("no such input file"))
			return
		}
		b.ID, b.Status, b.Counts.Total = p.newID("batch"), "in_progress", len(slices.Collect(bytes.Lines(s.files[b.Input])))
		s.batches = append(s.batches, b)
		sendJSON(w, b)
	case call == "GET batches" && id == "":
		newestFirst := slices.Clone(s.batches)
		slices.Reverse(newestFirst)
		sendJSON(w, object{"object": "list", "data": newestFirst, "has_more": false})
	case call == "GET batches" && index >= 0:
		if b := s.batches[index]; b.Status == "in_progress" && !s.held {
			p.work(b, provider)
		}
		sendJSON(w, s.batches[index])
	default:
		send(w, Error(http.StatusNotFound, "not_found", "No such object: "+id))
	}
}

func (p *Provider) keep(content []byte) string {
	if len(content) == 0 {
		return ""
	}
	if p.store.files == nil {
		p.store.files = map[string][]byte{}
	}
	id := p.newID("file")
	p.store.files[id] = content
	return id
}

// work answers a batch's lines last to first, since the real service keeps no order.
func (p *Provider) work(b *batch, provider string) {
	var output, failures []byte
	seen := map[string]bool{}
	if limit := p.store.queueLimit; limit > 0 && len(p.store.files[b.Input])/4 > limit {
		message := fmt.Sprintf("Enqueued token limit reached for this model. Limit: %d enqueued tokens.", limit)
		b.Status, b.Errors = "failed", object{"data": []object{{"code": "token_limit_exceeded", "message": message}}}
		return
	}
	b.Status = "completed"
	for _, text := range slices.Backward(slices.Collect(bytes.Lines(p.store.files[b.Input]))) {
		var line struct {
			ID          string `json:"custom_id"`
			Method, URL string
			Body        json.RawMessage
		}
		if json.Unmarshal(text, &line) != nil || seen[line.ID] || line.Method != http.MethodPost || line.URL == "" || b.Counts.Total > maxBatchLines {
			b.Status, b.Errors = "failed", object{"data": []object{{"code": "invalid_request", "message": "A line is malformed or repeated, or there are too many."}}}
			return
		}
		seen[line.ID] = true
		request, err := parseChat(line.Body)
		request.API, request.provider = "batch", provider
		p.note(request)
		var reply Reply
		if err == nil {
			err = request.check()
		}
		if err != nil {
			reply = BadRequest(err.Error())
		} else {
			reply = p.next(request)
		}
		result := object{"custom_id": line.ID, "error": nil, "response": object{"status_code": http.StatusOK, "body": wholeChat(request, reply)}}
		switch {
		case reply.Stall:
			b.Status, result["response"] = "expired", nil
			result["error"] = object{"code": "batch_expired", "message": "This request could not be executed before the completion window expired."}
		case reply.Status != 0:
			result["response"] = object{"status_code": reply.Status, "body": json.RawMessage(reply.Body)}
		default:
			b.Counts.Completed++
			output = fmt.Appendf(output, "%s\n", marshal(result))
			continue
		}
		b.Counts.Failed++
		failures = fmt.Appendf(failures, "%s\n", marshal(result))
	}
	b.Output, b.Failures = p.keep(output), p.keep(failures)
}
