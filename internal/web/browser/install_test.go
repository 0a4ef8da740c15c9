package browser_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
)

func TestDriverVersionIsPlaywrightGos(t *testing.T) {
	driver, err := playwright.NewDriver()
	testkit.Must(t, err)
	if driver.Version != browser.DriverVersion {
		t.Errorf("playwright-go wants driver %s, and DriverVersion is %s", driver.Version, browser.DriverVersion)
	}
}

// The registry is a loopback server that packs the installed driver up again.
func TestFirstUseDownloadsOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	skipUnderRace(t)
	installed := browsertest.Installed(t).Driver
	var online atomic.Bool
	const archive = "/playwright-core/-/playwright-core-" + browser.DriverVersion + ".tgz"
	s := newSite(t, map[string]string{"/page": shell(`root.append('Hello there.')`)})
	s.HandleFunc(archive, func(w http.ResponseWriter, r *http.Request) {
		if !online.Load() {
			http.NotFound(w, r)
			return
		}
		zipped, _ := gzip.NewWriterLevel(w, gzip.NoCompression)
		packed := tar.NewWriter(zipped)
		if err := errors.Join(packed.AddFS(os.DirFS(installed)), packed.Close(), zipped.Close()); err != nil {
			t.Error(err)
		}
	})
	user := loneUser(t)
	user.Env = append(user.Env, "PLAYWRIGHT_DRIVER_PATH=", "PLAYWRIGHT_NODEJS_PATH=", "PLAYWRIGHT_GO_NPM_REGISTRY="+s.URL)

	fails(t, user.Run("web_scraper", s.URL+"/page"), 1, "needs the browser", "404", "web_scraper install")
	homeless := *user
	homeless.Env = append(slices.Clone(user.Env), "HOME=", "XDG_CACHE_HOME=", "LocalAppData=")
	fails(t, homeless.Run("web_scraper", "install"), 1, "no home folder", "Set PLAYWRIGHT_DRIVER_PATH")
	online.Store(true)
	first := user.Run("web_scraper", s.URL+"/page")
	contains(t, first.Stdout, "Hello there.")
	contains(t, first.Stderr, "Downloading Playwright's driver, once.")
	contains(t, user.OK("web_scraper", "install"), "Driver: "+user.Home)
	if downloads := len(s.got(archive)); downloads != 2 {
		t.Errorf("the driver was requested %d times, want the failure and one more", downloads)
	}
}
