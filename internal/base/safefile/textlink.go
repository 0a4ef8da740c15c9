package safefile

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	maxTextLinkBytes = 1024
	maxTextLinks     = 8
)

// LinkText returns the only line of a small regular file, or "". Where git makes
// no links, as on Windows, it checks each one out as such a file with the target's name in it.
func LinkText(path string) string {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxTextLinkBytes {
		return ""
	}
	text, _ := os.ReadFile(path)
	line := strings.TrimSpace(string(text))
	if strings.Contains(line, "\n") {
		return ""
	}
	return line
}

// ThroughTextLinks follows a file that holds nothing but the relative name of
// another file inside root. Writing to such a link would break it in every other
// clone. It does not ask git, which is too slow for a hook. Names start at root.
func ThroughTextLinks(root, name string) string {
	for range maxTextLinks {
		text := LinkText(filepath.Join(root, name))
		target := filepath.Join(filepath.Dir(name), text)
		if text == "" || filepath.IsAbs(text) || !filepath.IsLocal(target) {
			break
		}
		info, err := os.Stat(filepath.Join(root, target))
		if err != nil || !info.Mode().IsRegular() {
			break
		}
		name = filepath.ToSlash(target)
	}
	return name
}

// IsTextLink reports whether ThroughTextLinks leads away from name.
func IsTextLink(root, name string) bool { return ThroughTextLinks(root, name) != name }
