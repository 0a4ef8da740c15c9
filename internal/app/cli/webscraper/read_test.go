package webscraper_test

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/devinify/devinify/internal/base/testkit"
)

// With this for a browser, a test that would need one fails, and downloads nothing.
const noBrowser = "no-such-browser"

// TestRead runs the transcripts. $SITE and $OTHER serve a transcript's site
// folder, and $TLS does so with an unknown certificate.
func TestRead(t *testing.T) {
	testkit.Scripts(t, testscript.Params{Dir: "testdata/read", Setup: func(env *testscript.Env) error {
		for _, name := range []string{"SITE", "OTHER", "TLS"} {
			server := httptest.NewUnstartedServer(readSite(filepath.Join(env.WorkDir, "site")))
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			env.Defer(server.Close)
			if name == "TLS" {
				server.StartTLS()
			} else {
				server.Start()
			}
			env.Setenv(name, server.URL)
		}
		env.Setenv("DEVINIFY_BROWSER", noBrowser)
		// The PDF engine takes seconds to compile, so package pdf's tests and these share it.
		cache, err := os.UserCacheDir()
		env.Setenv("XDG_CACHE_HOME", filepath.Join(cache, "devinify-test", "pdf"))
		return err
	}})
}

// readSite serves a folder. The query can ask for a status, a redirect, a type, a file name, a charset, gzip or a stall.
func readSite(dir string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query, path := r.URL.Query(), filepath.Join(dir, filepath.FromSlash(r.URL.Path))
		status, _ := strconv.Atoi(query.Get("status"))
		if strings.HasSuffix(r.URL.Path, "/") {
			path = filepath.Join(path, "index.html")
		}
		body, err := os.ReadFile(path)
		contentType := map[string]string{".html": "text/html", ".csv": "text/csv", ".json": "application/json", ".xml": "application/xml"}[filepath.Ext(path)]
		if markdown, err := os.ReadFile(path + ".md"); err == nil && strings.HasPrefix(r.Header.Get("Accept"), "text/markdown") {
			body, contentType = markdown, "text/markdown"
		}
		switch {
		case query.Has("stall"):
			<-r.Context().Done()
			return
		case query.Has("to"):
			http.Redirect(w, r, query.Get("to"), http.StatusFound)
			return
		case r.URL.Path == "/key":
			body = []byte("key=" + r.Header.Get("X-Key") + r.Header.Get("Authorization") + "\n")
		case err != nil:
			status = cmp.Or(status, http.StatusNotFound)
		}
		body = []byte(strings.ReplaceAll(string(body), "$SITE", "http://"+r.Host))
		if encoding, err := htmlindex.Get(query.Get("encode")); err == nil {
			body, _ = encoding.NewEncoder().Bytes(body)
		}
		w.Header().Set("Content-Type", cmp.Or(query.Get("type"), contentType, "text/plain"))
		if query.Has("name") {
			w.Header().Set("Content-Disposition", "attachment; filename="+query.Get("name"))
		}
		out := io.Writer(w)
		if query.Has("gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			defer packer.Close()
			out = packer
		}
		w.WriteHeader(cmp.Or(status, http.StatusOK))
		_, _ = out.Write(body)
	}
}

func userOfSite(t *testing.T, files map[string]string) (*testkit.User, string) {
	user := testkit.NewUser(t, files)
	user.Env = append(user.Env, "DEVINIFY_BROWSER="+noBrowser)
	server := httptest.NewServer(readSite(user.Dir))
	t.Cleanup(server.Close)
	return user, server.URL
}

func TestDataComesOutByteForByte(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"excel.csv":  "\ufeffday;price\r\n1;\"2,5\"\r\n\r\n",
		"latin.csv":  "name\ncaf\xe9",
		"wide.csv":   "\xff\xfea\x00,\x00b\x00\r\x00\n\x00",
		"units.tsv":  "a\x1fb\x1ec\rd\x1b",
		"brand.csv":  "BMW,caf\xe9\n",
		"tight.json": `{"html":"<b>&amp;</b>"}`,
		"main.go":    "package main\n\n\f\t// <p>not HTML</p>",
		"App.vue":    "<template><p>kept</p></template>\n",
		"README.md":  "<p align=center>x</p>\n\nTitle\n=====",
	}
	user, site := userOfSite(t, files)
	for name, want := range files {
		for _, source := range []string{name, site + "/" + name, site + "/" + name + "?gzip&type=application/octet-stream"} {
			if got := user.OK("web_scraper", source); got != want {
				t.Errorf("%s gave %q, want %q", source, got, want)
			}
		}
	}
	for _, name := range []string{"latin.csv", "tight.json"} {
		if got := user.OK("web_scraper", site+"/"+name+"?type=text/html%3Bcharset=latin1"); got != files[name] {
			t.Errorf("%s under the wrong type gave %q", name, got)
		}
	}
}

// A script that exports prices has no .csv in its address, and often keeps its server's default type.
func TestDownloadsComeOutByteForByte(t *testing.T) {
	t.Parallel()
	files := map[string]string{"prices": "Date,Close\r\n2024-01-02,1_0*2\r\n", "kurse": "Tag;B\xf6rse\n1;<2\n"}
	user, site := userOfSite(t, files)
	for _, source := range []string{
		"prices?type=text/html", "kurse?type=text/html%3Bcharset=latin1&name=k.csv", "kurse?type=text/comma-separated-values%3Bcharset=latin1",
	} {
		name, _, _ := strings.Cut(source, "?")
		if got := user.OK("web_scraper", site+"/"+source); got != files[name] {
			t.Errorf("%s gave %q", source, got)
		}
	}
}

func TestControlCharactersReachOnlyFiles(t *testing.T) {
	t.Parallel()
	const text = "a\x1b[2Jb\a\u009b1mc\n"
	user, site := userOfSite(t, map[string]string{"log.txt": text, "page.html": "<title>" + text + "</title><p>&#27;" + text})
	for _, args := range [][]string{{"log.txt"}, {"page.html"}, {"log.txt", "page.html", "no\x1bne", site + "/?to=x:%1b"}, {"log.txt", "page.html", "--json"}} {
		result := user.Run("web_scraper", args...)
		if all := result.Stdout + result.Stderr; strings.ContainsAny(all, "\x1b\a\u009b") || !strings.Contains(all, "[2Jb") {
			t.Errorf("%q printed %q", args, all)
		}
	}
	file, err := os.Create(user.Path("copy.txt"))
	testkit.Must(t, err)
	defer file.Close()
	cmd := user.Command("web_scraper", site+"/log.txt")
	cmd.Stdout = file
	testkit.Must(t, cmd.Run())
	if got := testkit.Read(t, file.Name()); got != text {
		t.Errorf("the file holds %q", got)
	}
}

func TestASavedPageThatWasEditedIsKept(t *testing.T) {
	t.Parallel()
	user, _ := userOfSite(t, map[string]string{"a.txt": "text"})
	saved := strings.TrimSpace(user.OK("web_scraper", "a.txt", "--output-dir", "out"))
	testkit.Must(t, os.WriteFile(user.Path(saved), []byte("my notes"), 0o600))
	result := user.Run("web_scraper", "a.txt", "--output-dir", "out")
	kept := testkit.Read(t, user.Path(filepath.Join("out", ".replaced", filepath.Base(saved))))
	if kept != "my notes" || testkit.Read(t, user.Path(saved)) != "text" || !strings.Contains(result.Stderr, "Replaced "+filepath.Base(saved)) {
		t.Errorf("kept %q, and said %q", kept, result.Stderr)
	}
}

func TestPagingLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	var page strings.Builder
	for i := range 12 {
		fmt.Fprintf(&page, "<h2>第%d节</h2><p>Words and 文字 of part %[1]d.</p><pre>if x:\n\n    y(%[1]d)</pre>", i)
	}
	user, _ := userOfSite(t, map[string]string{"页 面.html": page.String()})
	read := func(args ...string) (line struct {
		Markdown   string
		NextOffset int `json:"next_offset"`
	}) {
		testkit.Must(t, json.Unmarshal([]byte(user.OK("web_scraper", append(args, "页 面.html", "--json")...)), &line))
		return line
	}
	joined := ""
	for part := read("--max-chars=100"); ; part = read("--max-chars=100", fmt.Sprint("--offset=", part.NextOffset)) {
		if joined += part.Markdown; len([]rune(part.Markdown)) > 100 {
			t.Errorf("too long: %q", part.Markdown)
		}
		if part.NextOffset == 0 {
			break
		}
	}
	if whole := read().Markdown; joined != whole || !strings.Contains(whole, "y(11)") {
		t.Errorf("the pages make\n%s\nwant\n%s", joined, whole)
	}
}

func TestInterruptKeepsWhatWasRead(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt to one process")
	}
	user, site := userOfSite(t, map[string]string{"a.txt": "first"})
	cmd := user.Command("web_scraper", "--json", site+"/a.txt", site+"/?stall")
	stdout, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	testkit.Must(t, cmd.Process.Signal(os.Interrupt))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || !strings.Contains(line, `"markdown":"first"`) {
		t.Errorf("exit %d after %s", cmd.ProcessState.ExitCode(), line)
	}
}

func TestDeepPageIsReadAndAHugeOneRefused(t *testing.T) {
	t.Parallel()
	user, _ := userOfSite(t, map[string]string{"deep.html": strings.Repeat("<div>", 100_000) + "The bottom.", "many.html": strings.Repeat("<br>", 2_000_001)})
	if result := user.Run("web_scraper", "deep.html"); result.Code != 0 || !strings.Contains(result.Stdout, "The bottom.") {
		t.Errorf("deep.html: exit %d, %s", result.Code, result.Stderr)
	}
	if result := user.Run("web_scraper", "many.html"); result.Code != 1 || !strings.Contains(result.Stderr, "2000000 tags") {
		t.Errorf("many.html: exit %d, %s", result.Code, result.Stderr)
	}
}

func TestLongPageSaysItsSizeAndAHugeOutlineItsTopLevels(t *testing.T) {
	t.Parallel()
	var page strings.Builder
	for i := range 1500 {
		if i%100 == 0 {
			fmt.Fprintf(&page, "<h2>Part %d</h2>", i)
		}
		fmt.Fprintf(&page, "<h3>Entry number %d</h3><p>Text of the entry.</p>", i)
	}
	user, _ := userOfSite(t, map[string]string{"long.html": "<h1>Manual</h1>" + page.String()})
	if got := user.Run("web_scraper", "long.html"); !strings.Contains(got.Stderr, "characters. For less, use --outline") || !strings.Contains(got.Stdout, "Entry number 1499") {
		t.Errorf("stderr: %s", got.Stderr)
	}
	if outline := user.OK("web_scraper", "long.html", "--outline"); !strings.Contains(outline, "Part 1400") || !strings.Contains(outline, "16 of 1516 entries") {
		t.Errorf("outline: %.500s", outline)
	}
	if outline := user.OK("web_scraper", "long.html#part-100", "--outline"); !strings.Contains(outline, "Entry number 150") {
		t.Errorf("outline of a part: %.500s", outline)
	}
}

func TestHalfScriptedPageSaysSoWithoutABrowser(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("A sentence that is there already. ", 30)
	user, site := userOfSite(t, map[string]string{"a.html": "<h1>Prices</h1><p>" + text + `</p><div id=t></div><script>t.innerHTML = "3 euros"</script>`})
	for _, render := range []string{"auto", "never"} {
		if got := user.OK("web_scraper", site+"/a.html", "--render", render); !strings.Contains(got, "there already") || !strings.Contains(got, "--render always") {
			t.Errorf("--render %s gave:\n%s", render, got)
		}
	}
}
