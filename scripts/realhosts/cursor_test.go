//go:build realhosts

package realhosts

import (
	"compress/gzip"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// cursorBackend stands in for Cursor's server. That server talks to the model, and has
// the runtime on the user's machine run each tool, with the hooks around it. So what the
// runtime reports is all that a model can be told, and that makes up the script's requests.
//
// The field numbers are those of the package agent.v1 in @cursor/sdk 1.5.3.
type cursorBackend struct {
	model *model

	mu      sync.Mutex
	inboxes map[inboxKey]chan proto

	// Only one stream runs at a time, so these need no lock.
	rules, conversation string
}

// inboxKey names one message from the runtime. They come as separate requests, in any order.
type inboxKey struct {
	stream   string
	sequence int
}

func newCursorBackend(m *model) http.Handler {
	b := &cursorBackend{model: m, inboxes: map[inboxKey]chan proto{}}
	mux := http.NewServeMux()
	fixed := func(path, contentType, body string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, body)
		})
	}
	fixed("/auth/exchange_user_api_key", "application/json", `{"accessToken":"dummy"}`)
	fixed("/v1/models", "application/json", `{"items":[{"id":"mock","displayName":"mock"}]}`)
	fixed("/", "application/proto", "")
	mux.HandleFunc("/aiserver.v1.BidiService/BidiAppend", b.receive)
	mux.HandleFunc("/agent.v1.AgentService/RunSSE", b.playTurn)
	return mux
}

func (b *cursorBackend) inbox(key inboxKey) chan proto {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.inboxes[key] == nil {
		b.inboxes[key] = make(chan proto, 1)
	}
	return b.inboxes[key]
}

func readProto(r *http.Request) proto {
	var body io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		body, _ = gzip.NewReader(r.Body)
	}
	data, _ := io.ReadAll(body)
	return data
}

// receive takes a BidiAppendRequest, which wraps one message from the runtime.
func (b *cursorBackend) receive(w http.ResponseWriter, r *http.Request) {
	const hexData, requestID, sequence, binaryData = 1, 2, 3, 4
	request := readProto(r)
	message := request.at(binaryData)
	if message == nil {
		message, _ = hex.DecodeString(string(request.at(hexData)))
	}
	b.inbox(inboxKey{string(request.at(requestID, 1)), request.at(sequence).number()}) <- message
	w.Header().Set("Content-Type", "application/proto")
}

// playTurn plays the script up to the end of the model's answer. A stop hook's reminder opens another stream.
func (b *cursorBackend) playTurn(w http.ResponseWriter, r *http.Request) {
	const frameHeader = 5
	s := &cursorStream{backend: b, ctx: r.Context(), out: w}
	s.next.stream = string(readProto(r)[frameHeader:].at(1))
	w.Header().Set("Content-Type", "application/connect+proto")
	_ = http.NewResponseController(w).Flush()

	const runRequest, action, conversationID = 1, 2, 5
	request := s.read().at(runRequest)
	s.conversationID = string(request.at(conversationID))
	if b.conversation == "" {
		b.rules, b.conversation = s.startContext()
	}
	b.conversation += string(request.at(action, 1, 1, 1)) // the text of the user's message
	for {
		step, _ := b.model.answer(b.rules + b.conversation)
		if step.tool == "" {
			break
		}
		b.conversation += s.runTool(step)
		if step.tokens > 0 {
			s.announceCompaction()
			b.conversation = "A summary."
		}
	}
	s.endTurn()
}

// cursorStream is the two-way channel of one turn.
type cursorStream struct {
	backend        *cursorBackend
	ctx            context.Context
	out            http.ResponseWriter
	next           inboxKey
	conversationID string
	execs          int
}

// read returns the runtime's next message. If the runtime has gone, it ends the request.
func (s *cursorStream) read() proto {
	select {
	case message := <-s.backend.inbox(s.next):
		s.next.sequence++
		return message
	case <-s.ctx.Done():
		panic(http.ErrAbortHandler)
	}
}

// write sends one frame of the Connect protocol.
func (s *cursorStream) write(flags byte, message []byte) {
	frame := binary.BigEndian.AppendUint32([]byte{flags}, uint32(len(message)))
	_, _ = s.out.Write(append(frame, message...))
	_ = http.NewResponseController(s.out).Flush()
}

// exec has the runtime do one thing, and returns the messages with its results.
func (s *cursorStream) exec(arguments proto) []proto {
	const execMessage, controlMessage, streamClose, id, execID = 2, 5, 1, 1, 15
	s.execs++
	s.write(0, bytesField(execMessage, numberField(id, s.execs), bytesField(execID, fmt.Sprint(s.execs)), arguments))
	var results []proto
	for {
		message := s.read()
		if message.at(controlMessage, streamClose) != nil {
			return results
		}
		results = append(results, message.all(execMessage)...)
	}
}

// startContext returns the rules with the skills' paths, and the text of the start hooks.
func (s *cursorStream) startContext() (rules, fromHooks string) {
	const requestContext, ruleList, hookText, skillList, fullPath, content = 10, 2, 25, 29, 1, 2
	found := s.exec(bytesField(requestContext, ""))[0].at(requestContext, 1, 1)
	for _, rule := range found.all(ruleList) {
		rules += string(rule.at(content))
	}
	for _, skill := range found.all(skillList) {
		rules += string(skill.at(fullPath))
	}
	return rules, string(found.at(hookText))
}

// runTool returns the results as they are encoded, which leaves each text in them whole.
func (s *cursorStream) runTool(step turn) string {
	text := func(field int, name string) proto { return bytesField(field, fmt.Sprint(step.arguments[name])) }
	callID := func(field int) proto { return bytesField(field, fmt.Sprint(s.next.stream, s.execs)) }
	var arguments proto
	switch step.tool {
	case "shell":
		const shellStream, command, timeout, parsed, conversationID = 14, 1, 3, 8, 21
		program := strings.Fields(fmt.Sprint(step.arguments["command"]))[0]
		arguments = bytesField(shellStream, text(command, "command"), numberField(timeout, 60_000), callID(4),
			bytesField(parsed, bytesField(2, bytesField(1, program), text(3, "command"))),
			bytesField(conversationID, s.conversationID))
	case "read":
		const readArgs, path = 7, 1
		arguments = bytesField(readArgs, text(path, "path"), callID(2))
	case "write":
		const writeArgs, path, fileText = 3, 1, 2
		arguments = bytesField(writeArgs, text(path, "path"), text(fileText, "text"), callID(3))
	case "mcp":
		const mcpArgs, name, server, tool = 11, 1, 4, 5
		arguments = bytesField(mcpArgs, bytesField(name, fmt.Sprint("devinify-", step.arguments["tool"])), callID(3),
			bytesField(server, "devinify"), text(tool, "tool"))
	}
	var results strings.Builder
	for _, result := range s.exec(arguments) {
		results.Write(result)
	}
	return results.String()
}

func (s *cursorStream) announceCompaction() {
	const executeHook, request, preCompact, trigger, conversationID = 27, 1, 1, 1, 8
	query := bytesField(preCompact, bytesField(trigger, "auto"), bytesField(conversationID, s.conversationID))
	s.exec(bytesField(executeHook, bytesField(request, query)))
}

func (s *cursorStream) endTurn() {
	const update, textDelta, turnEnded, lastFrame = 1, 1, 14, 2
	s.write(0, bytesField(update, bytesField(textDelta, bytesField(1, "Done."))))
	s.write(0, bytesField(update, bytesField(turnEnded, "")))
	s.write(lastFrame, []byte("{}"))
}
