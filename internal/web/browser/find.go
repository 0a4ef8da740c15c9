package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/safefile"
)

// DriverVersion is the release of Playwright that playwright-go speaks to.
const DriverVersion = "1.64.1"

const minNodeVersion = 20

// ErrNotInstalled marks the lack of a browser, of Node or of Playwright's driver.
var ErrNotInstalled = errors.New("the browser is not set up")

// Setup is what is installed. An empty field is missing.
type Setup struct {
	Browser string // Chrome, Chromium or Edge
	Node    string
	Driver  string // the folder of Playwright's driver
}

// Find looks for what the browser needs, and installs nothing. It fails only
// for a DEVINIFY_BROWSER that cannot be used.
func Find(project *config.Project) (Setup, error) {
	program, err := findBrowser(project, false)
	setup := Setup{Browser: program, Node: findNode()}
	if dir := DriverDir(); dir != "" && safefile.Exists(filepath.Join(dir, "package", "cli.js")) {
		setup.Driver = dir
	}
	return setup, err
}

// Missing is nil if all is installed, and otherwise an ErrNotInstalled that names the fix.
func (s Setup) Missing() error {
	if lacking := s.lacking(); lacking != "" {
		return fmt.Errorf("%w: it lacks %s. Run `web_scraper install`%s", ErrNotInstalled, lacking, s.otherFix())
	}
	return nil
}

func (s Setup) lacking() string {
	var parts []string
	if s.Driver == "" {
		parts = append(parts, "Playwright's driver")
	}
	if s.Node == "" {
		parts = append(parts, fmt.Sprintf("Node %d or later", minNodeVersion))
	}
	if s.Browser == "" {
		parts = append(parts, "Chromium")
	}
	return strings.Join(parts, " and ")
}

func (s Setup) otherFix() string {
	if s.Browser != "" {
		return ""
	}
	return ", or install Chrome, Chromium or Edge (on Debian: apt-get install chromium-headless-shell), or set DEVINIFY_BROWSER to one's path"
}

// findBrowser prefers a headless shell, which is quickest, unless a window is wanted.
func findBrowser(project *config.Project, window bool) (string, error) {
	unfit := func(path string) bool { return window && strings.Contains(filepath.Base(path), "headless") }
	chosen, err := project.Get("DEVINIFY_BROWSER")
	if err != nil {
		return "", err
	}
	if chosen != "" && !unfit(chosen) {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("DEVINIFY_BROWSER is %s, which is not a program: %w. Set it to the path of Chrome, Chromium or Edge", chosen, errors.Unwrap(err))
		}
		return filepath.Abs(path)
	}
	for _, candidate := range slices.DeleteFunc(usualBrowsers(), unfit) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", nil
}

// usualBrowsers lists the places of every system, and then what Playwright has downloaded, newest first.
func usualBrowsers() []string {
	places := []string{
		"chromium-headless-shell", "chrome-headless-shell", "google-chrome", "google-chrome-stable",
		"chromium", "chromium-browser", "microsoft-edge", "microsoft-edge-stable",
	}
	for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
		program := "/Applications/" + app + ".app/Contents/MacOS/" + app
		places = append(places, program, os.Getenv("HOME")+program)
	}
	for _, program := range []string{`\Google\Chrome\Application\chrome.exe`, `\Chromium\Application\chrome.exe`, `\Microsoft\Edge\Application\msedge.exe`} {
		for _, base := range []string{"PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"} {
			places = append(places, os.Getenv(base)+program)
		}
	}
	cache, _ := os.UserCacheDir()
	dir := cmp.Or(os.Getenv("PLAYWRIGHT_BROWSERS_PATH"), filepath.Join(cache, "ms-playwright"))
	for _, program := range []string{"chrome-headless-shell*", "chrome", "chrome.exe", "*.app/Contents/MacOS/*"} {
		matches, _ := filepath.Glob(filepath.Join(dir, "chromium*", "*", program))
		slices.Reverse(matches)
		places = append(places, matches...)
	}
	return places
}

// DriverDir is where playwright-go keeps its driver, so that other programs' copy is shared.
func DriverDir() string {
	if dir := os.Getenv("PLAYWRIGHT_DRIVER_PATH"); dir != "" {
		dir, _ = filepath.Abs(dir)
		return dir
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "ms-playwright-go", DriverVersion)
}

func findNode() string {
	for _, candidate := range []string{os.Getenv("PLAYWRIGHT_NODEJS_PATH"), "node", filepath.Join(DriverDir(), "node")} {
		if path, err := exec.LookPath(candidate); err == nil && filepath.IsAbs(path) && nodeVersion(path) >= minNodeVersion {
			return path
		}
	}
	return ""
}

func nodeVersion(path string) (major int) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := proc.Command(ctx, path, "--version")
	// A version manager's shim answers by folder, and the driver runs outside the project.
	cmd.Dir = os.TempDir()
	output, _ := cmd.Output()
	_, _ = fmt.Sscanf(string(output), "v%d", &major)
	return major
}
