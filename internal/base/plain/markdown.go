package plain

import "strings"

// Fenced is code as a Markdown block, behind a fence that nothing in the code can close.
func Fenced(code, language string) string {
	longest, run := 2, 0
	for i := range len(code) {
		run++
		if code[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + code + "\n" + fence
}

// OpeningFence returns the run of backticks or tildes with which a line opens a code block, or "".
// The line must have lost its indentation and any bullet.
func OpeningFence(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return ""
	}
	return line[:len(line)-len(info)]
}

// ClosesFence reports whether a line ends the code block that fence opened.
func ClosesFence(line, fence string) bool {
	mark := strings.TrimSpace(line)
	return strings.HasPrefix(mark, fence) && strings.Trim(mark, fence[:1]) == ""
}

// HeadingLevel is 1 to 6 for a line that starts as "## Title" does, and otherwise 0.
func HeadingLevel(line string) int {
	title := strings.TrimLeft(line, "#")
	if level := len(line) - len(title); level <= 6 && (title == "" || title[0] <= ' ') {
		return level
	}
	return 0
}

// UnderlineLevel is the level of the heading that a line of three or more = or - makes of the line above, or 0.
func UnderlineLevel(line string) int {
	line = strings.TrimRight(line, " \t\r\n")
	switch {
	case len(line) < 3:
		return 0
	case strings.Trim(line, "=") == "":
		return 1
	case strings.Trim(line, "-") == "":
		return 2
	}
	return 0
}
