package warm

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-sourcemap/sourcemap"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/fetch"
)

var (
	stackPattern = plain.Pattern(`(\n +at .*)+`)
	// Its groups are a frame, and that one's URL, line and column. Our own wrappers and the built-ins have no URL.
	framePattern = plain.Pattern(`at (.*?([\w-]+://\S+):(\d+):(\d+)\)?)`)
)

// locate replaces each stack in text with its first place that is not in a library, or else its first.
func (j *job) locate(text string) string {
	return stackPattern().ReplaceAllStringFunc(text, func(stack string) string {
		var first string
		for _, frame := range framePattern().FindAllStringSubmatch(stack, -1) {
			place := ", at " + cmp.Or(j.original(frame[2], frame[3], frame[4]), frame[1])
			if !strings.Contains(place, "node_modules") {
				return place
			}
			first = cmp.Or(first, place)
		}
		return first
	})
}

// original returns the place in the source that a place in a script came from, or "".
func (j *job) original(script, line, column string) string {
	sources, known := j.sourceMaps[script]
	if !known && !strings.Contains(script, "node_modules") {
		sources = j.sourceMapOf(script)
		j.sourceMaps[script] = sources
	}
	if sources == nil {
		return ""
	}
	y, _ := strconv.Atoi(line)
	x, _ := strconv.Atoi(column)
	source, _, y, x, _ := sources.Source(y, x-1)
	if source == "" {
		return ""
	}
	// What is left is a path on this machine, or from the server's root.
	source = strings.TrimPrefix(source, "file://")
	if server := parseLoosely(script); server.Host != "" {
		source = strings.TrimPrefix(source, server.String()+"/")
	}
	return fmt.Sprintf("%s:%d:%d", source, y, x+1)
}

// parsedScript is what the debugger tells of a script.
type parsedScript struct {
	URL, SourceMapURL      string
	StartLine, StartColumn int // not zero for one inside a page, whose URL it shares
}

func (t *tab) onScript(script parsedScript) {
	if script.StartLine+script.StartColumn == 0 && !strings.Contains(script.URL, "node_modules") {
		t.mapURLs.Store(script.URL, script.SourceMapURL)
	}
}

// sourceMapOf returns nil if the script names no map that can be read.
func (j *job) sourceMapOf(script string) *sourcemap.Consumer {
	if len(j.sourceMaps) == 0 {
		// Only the debugger knows the scripts that webpack evaluates. It slows the page, so it is on just to list them.
		_ = j.send(j.ctx, "Debugger.enable", nil, nil)
		j.post("Debugger.disable", object{})
	}
	stored, _ := j.mapURLs.Load(script)
	named, _ := stored.(string)
	base, err := url.Parse(script)
	if named == "" || err != nil {
		return nil
	}
	var content []byte
	if _, inline, isData := strings.Cut(named, ";base64,"); isData {
		content, _ = base64.StdEncoding.DecodeString(inline)
	} else if base, err = base.Parse(named); err == nil {
		content = j.get(base.String())
	} else {
		return nil
	}
	base.RawQuery = ""
	sources, _ := sourcemap.Parse(base.String(), content)
	return sources
}

// get fetches a URL with no more reach than the page has. A failure gives nothing.
func (j *job) get(location string) []byte {
	ctx, cancel := context.WithTimeout(j.ctx, bodyTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil
	}
	var transport http.RoundTripper = j.proxy
	if request.URL.Scheme == "file" && j.rules.Load().files {
		transport = http.NewFileTransport(http.Dir("/"))
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, fetch.MaxBodyBytes))
	return body
}
