// Command cursor-agent stands in for Cursor's CLI, which tests cannot have. It
// is as strict about flags as the real one is reported to be, and answers with
// how it was called. STAND_IN picks one of the real one's known failures.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

type invocation struct {
	print, force, trust         bool
	format, mode, model, prompt string
}

func main() {
	call := parse(os.Args[1:])
	behaviour := os.Getenv("STAND_IN")
	switch {
	case call.prompt == "status":
		fmt.Println("Logged in")
		return
	case behaviour == "logged-out":
		fail("Error: Authentication required. Please run 'agent login' first.")
	case call.model == "gone":
		fmt.Println("Cannot use this model: gone. Available models: auto")
		os.Exit(1)
	case behaviour == "untrusted" || !call.trust && !call.force:
		fmt.Println("Workspace Trust Required")
		return
	case behaviour == "race" && os.Mkdir("raced", 0o777) == nil:
		fail("EPERM: operation not permitted, rename 'cli-config.json.tmp'")
	}
	if call.prompt == "" {
		piped, _ := io.ReadAll(os.Stdin)
		call.prompt = "piped " + string(piped)
	}
	dir, _ := os.Getwd()
	answer := fmt.Sprintf("mode=%s force=%v model=%s dir=%s prompt=%.500s", call.mode, call.force, call.model, dir, call.prompt)
	if call.format != "stream-json" {
		fmt.Println(answer)
		return
	}

	fmt.Println(`{"type":"system","subtype":"init","session_id":"s"}`)
	fmt.Println(`{"type":"novelty","message":"of another shape"}`)
	say("Let me look.")
	if behaviour == "hang" || behaviour == "linger" {
		startWorker()
	}
	if behaviour == "hang" {
		time.Sleep(time.Hour)
	}
	fmt.Println(`{"type":"tool_call","subtype":"started","call_id":"a\nb","tool_call":{"readToolCall":{"args":{}}}}`)
	say(answer)
	fmt.Printf(`{"type":"result","subtype":"success","is_error":%v,"result":%s,"session_id":"s"}`+"\n",
		behaviour == "error", quote("Let me look."+answer))
	if behaviour == "linger" {
		time.Sleep(time.Hour)
	}
}

func parse(args []string) (call invocation) {
	values := map[string]*string{"--output-format": &call.format, "--mode": &call.mode, "--model": &call.model, "--workspace": new(string)}
	switches := map[string]*bool{"-p": &call.print, "--print": &call.print, "-f": &call.force, "--force": &call.force, "--trust": &call.trust}
	var words []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			words, i = append(words, args[i+1:]...), len(args)
		case arg == "--help":
			fmt.Println("Usage: agent [options]; the key may be given as CURSOR_API_KEY")
			os.Exit(0)
		case values[arg] != nil && i+1 < len(args):
			i++
			*values[arg] = args[i]
		case switches[arg] != nil:
			*switches[arg] = true
		case strings.HasPrefix(arg, "-"):
			fail("error: unknown option '" + arg + "'")
		default:
			words = append(words, arg)
		}
	}
	if !slices.Contains([]string{"", "text", "json", "stream-json"}, call.format) || !slices.Contains([]string{"", "ask", "plan"}, call.mode) {
		fail("error: invalid choice")
	}
	call.prompt = strings.Join(words, " ")
	return call
}

// startWorker leaves a child that holds our stdout, and the write end of the test's pipe.
func startWorker() {
	worker := exec.Command("sh", "-c", "exec sleep 3600 3>worker.pipe")
	worker.Stdout = os.Stdout
	if err := worker.Start(); err != nil {
		fail(err.Error())
	}
}

func say(text string) {
	fmt.Printf(`{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":%s}]}}`+"\n", quote(text))
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}

func fail(message string) {
	fmt.Fprintln(os.Stderr, message)
	os.Exit(1)
}
