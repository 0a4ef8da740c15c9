package scaffold

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/templates"
)

// Some hosts take programs as hooks. Such a file is ours as a whole, and its
// header has a sum of the rest, which tells a user's edit from an older version.
const programHeader = "devinify init rewrites this file unless you edit it. sum="

// writePlugin gives OpenCode a plugin that calls devinify at the wanted events, or with none takes it out.
func (d *draft) writePlugin(name string, h host.Host) {
	d.putProgram(name, "// ", Plugin(h, d.hookEvents(h)))
}

// Plugin is the text of OpenCode's plugin for some events. For none it is empty.
func Plugin(h host.Host, events []host.HookEvent) string {
	if len(events) == 0 {
		return ""
	}
	var commands strings.Builder
	for _, event := range events {
		fmt.Fprintf(&commands, "  %q: %q,\n", event.Name, h.BareCommand(event.Event))
	}
	return strings.Replace(templates.File("opencode.js"), "COMMANDS", commands.String(), 1)
}

// writeScripts puts a script for each wanted event in the folder, and takes out our others.
// Cline's CLI runs every script that it finds, so the PowerShell ones are made only on Windows.
func (d *draft) writeScripts(folder string, h host.Host) {
	for _, event := range h.Hooks.Events {
		name, body := folder+event.Name, ""
		if wanted, ok := d.hookEvent(h, event.Name); ok {
			body = h.BareCommand(wanted.Event) + "\nexit 0\n"
		}
		d.putProgram(name, "#!/bin/sh\n# ", body)
		if runtime.GOOS == "windows" || d.existing(name+".ps1").exists {
			d.putProgram(name+".ps1", "# ", body)
		}
	}
}

// putProgram writes a file of ours, or with no body deletes it. The opening leads up to the header's text.
func (d *draft) putProgram(name, opening, body string) {
	f := d.openIf(name, body != "")
	if f == nil {
		return
	}
	sum := regexp.MustCompile(programHeader + `(\w+)(?s)(.*)`).FindStringSubmatch(f.text)
	ours := sum != nil && sum[1] == sumOf(sum[2])
	text := opening + programHeader + sumOf(body) + "\n" + body
	bare, _, _ := strings.Cut(body, "\n")
	switch {
	case f.exists && !ours && strings.HasPrefix(bare, host.HookPrefix):
		if !strings.Contains(f.text, bare) {
			d.notef("Left %s, which you wrote or changed. Have it pass its input to `%s`, and print the answer.", name, bare)
		}
	case f.exists && !ours:
		d.notef("Left %s, which you wrote or changed.", name)
	case body == "":
		f.shrink("")
	case words(f.text) != words(text):
		f.executable = strings.HasPrefix(text, "#!")
		f.set(text)
	}
}
