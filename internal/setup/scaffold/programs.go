package scaffold

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/templates"
)

// Some hosts take programs as hooks. Such a file is ours as a whole, and its
// header has a sum of the rest, which tells a user's edit from an older version.
const programHeader = "devinify init rewrites this file unless you edit it. sum="

var programSum = regexp.MustCompile(programHeader + `(\w+)`)

// writePlugin gives OpenCode a plugin that calls devinify at the wanted events, or with none takes it out.
func (d *draft) writePlugin(name string, h host.Host, wanted []host.HookEvent) error {
	if len(wanted) == 0 {
		return d.putProgram(name, "", "")
	}
	var commands strings.Builder
	for _, event := range wanted {
		fmt.Fprintf(&commands, "  %q: %q,\n", event.Name, h.HookCall(event.Event))
	}
	return d.putProgram(name, "// ", strings.Replace(templates.File("opencode.js"), "COMMANDS", commands.String(), 1))
}

// writeScripts puts a script for each wanted event in the folder, and takes out our others.
// Cline's CLI runs every script that it finds, so the PowerShell ones are made only on Windows.
func (d *draft) writeScripts(folder string, h host.Host, wanted []host.HookEvent) error {
	for _, event := range h.Hooks.Events {
		body := ""
		if i := slices.IndexFunc(wanted, func(e host.HookEvent) bool { return e.Name == event.Name }); i >= 0 {
			body = h.HookCall(wanted[i].Event) + "\nexit 0\n"
		}
		name := folder + event.Name
		if err := d.putProgram(name, "#!/bin/sh\n# ", body); err != nil {
			return err
		}
		if _, present := d.existing(name + ".ps1"); !present && runtime.GOOS != "windows" {
			continue
		}
		if err := d.putProgram(name+".ps1", "# ", body); err != nil {
			return err
		}
	}
	return nil
}

// putProgram writes a file of ours, or with no body deletes it. The opening leads up to the header's text.
func (d *draft) putProgram(name, opening, body string) error {
	f, err := d.openIf(name, body != "")
	if f == nil {
		return err
	}
	sum := programSum.FindStringSubmatch(f.text)
	ours := sum != nil && sum[1] == sumOf(f.text[strings.Index(f.text, sum[0])+len(sum[0]):])
	text := opening + programHeader + sumOf(body) + "\n" + body
	call, _, _ := strings.Cut(body, "\n")
	switch {
	case f.exists && !ours && strings.HasPrefix(call, host.HookPrefix):
		if !strings.Contains(f.text, call) {
			d.notef("Left %s, which you wrote or changed. Have it pass its input to `%s`, and print the answer.", name, call)
		}
	case f.exists && !ours:
		d.notef("Left %s, which you wrote or changed.", name)
	case body == "":
		f.shrink("")
	case words(f.text) != words(text):
		f.executable = strings.HasPrefix(text, "#!")
		f.set(text)
	}
	return nil
}

// hookFiles names each file that can hold a hook of ours for the host.
func hookFiles(root string, h host.Host) []string {
	places := h.HookFiles(root)
	if h.Hooks.Layout != host.Scripts {
		return places
	}
	var names []string
	for _, event := range h.Hooks.Events {
		names = append(names, places[0]+event.Name, places[0]+event.Name+".ps1")
	}
	return names
}
