package guard

import (
	"slices"
	"strings"
)

// respell rewrites the few argument forms that the policy's grammar cannot describe.
func respell(program string, argv []string) []string {
	if len(argv) < 2 {
		return argv
	}
	switch program {
	case "sh", "bash", "zsh", "dash", "ksh", "ash":
		// +x is a flag too.
		argv = slices.Clone(argv)
		for i, arg := range argv {
			if flag, ok := strings.CutPrefix(arg, "+"); ok {
				argv[i] = "-" + flag
			}
		}
	case "kill":
		// After the signal, -1 is no flag: it is every process.
		if end := 2; strings.HasPrefix(argv[1], "-") && argv[1] != "--" {
			if argv[1] == "-s" || argv[1] == "-n" {
				end = min(3, len(argv))
			}
			return slices.Concat(argv[:end], []string{"--"}, argv[end:])
		}
	case "cargo":
		if strings.HasPrefix(argv[1], "+") {
			return slices.Delete(slices.Clone(argv), 1, 2)
		}
	case "sed":
		// macOS wants an empty suffix after -i.
		if i := slices.Index(argv, "-i"); i > 0 && i+1 < len(argv) && argv[i+1] == "" {
			return slices.Delete(slices.Clone(argv), i+1, i+2)
		}
	case "jq":
		// These flags take a name and a value. The name is dropped.
		for i := len(argv) - 3; i > 0; i-- {
			if slices.Contains([]string{"--arg", "--argjson", "--slurpfile", "--rawfile"}, argv[i]) {
				argv = slices.Delete(slices.Clone(argv), i+1, i+2)
			}
		}
	case "tar":
		if !strings.HasPrefix(argv[1], "-") && !marked(argv[1]) {
			return dashedTar(argv)
		}
	}
	return argv
}

// dashedTar turns `tar xfC a.tar dir` into `tar -x -f a.tar -C dir`.
func dashedTar(argv []string) []string {
	dashed, rest := []string{argv[0]}, argv[2:]
	for _, letter := range argv[1] {
		if dashed = append(dashed, "-"+string(letter)); strings.ContainsRune("fCTIF", letter) && len(rest) > 0 {
			dashed, rest = append(dashed, rest[0]), rest[1:]
		}
	}
	return append(dashed, rest...)
}

// tar reads or writes its operands, depending on its mode.
func (c *call) tar() {
	creates, extracts := slices.Contains(c.spelled, "-c"), slices.Contains(c.spelled, "-x")
	for _, archive := range c.withRole("archive") {
		if strings.Contains(archive, ":") {
			c.note(particular, listed("!network"))
		}
		if c.read(archive); creates {
			c.write(archive)
			c.replace(archive, unknown)
		}
	}
	for _, folder := range c.withRole("destination") {
		c.dir = c.absolute(folder)
	}
	if extracts {
		c.fill(".")
		// Most archives hold one new folder. Not so one from git, or one whose folder is stripped.
		if len(c.withRole("archive")) == 0 || slices.Contains(c.spelled, "--strip-components") || slices.Contains(c.spelled, "--overwrite") {
			c.unpackOver(".")
		}
	}
	for _, member := range c.withRole("member") {
		if creates {
			c.readTree(member)
		} else if extracts {
			c.fill(member)
		}
	}
}

// unzip replaces files only with -o.
func (c *call) unzip() {
	if slices.Contains(c.spelled, "-o") {
		c.unpackOver(append(c.withRole("fill"), ".")[0])
	}
}

// conventions judges the words that mean the same to nearly every tool, whether or not its policy lists them.
func (c *call) conventions() {
	if len(c.subcommands) == 0 && len(c.operands) > 0 && inList("publishing-verbs", c.operands[0].value) && c.operands[0].role == "arg" {
		c.note(ordinary, listed("!publishes"))
	}
	args := c.argv[1:]
	for i, arg := range args {
		flag, value, attached := strings.Cut(arg, "=")
		if !attached && i+1 < len(args) {
			value = args[i+1]
		}
		switch {
		case !strings.HasPrefix(flag, "-"):
		case inList("publishing-flags", flag):
			c.note(particular, listed("!publishes"))
		case inList("output-flags", flag) && value != "":
			c.replace(value, unknown)
		}
	}
}
