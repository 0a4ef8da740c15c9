package codesearch

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
)

func search(t *testing.T, root, words string, options Options) *Results {
	t.Helper()
	results, err := Search(t.Context(), config.At(root), words, options)
	testkit.Must(t, err)
	return results
}

func paths(results *Results) []string {
	var found []string
	for _, p := range results.Passages {
		found = append(found, p.Path)
	}
	slices.Sort(found)
	return found
}

const pool = "package db\n\nfunc other() {}\n\n// Open makes the pool.\nfunc openConnectionPool() {\n\tdial()\n\n\twait()\n}\n\nfunc last() {}\n"

func TestTheDeclarationComesFirstAndWhole(t *testing.T) {
	const want = "=== db/x.go:5-10 ===\n5\t// Open makes the pool.\n6\tfunc openConnectionPool() {\n7\t\tdial()\n8\t\n9\t\twait()\n10\t}\n\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(pool, ""), "\x00") + "\x00"
	for _, saved := range []string{pool, strings.ReplaceAll(pool, "\n", "\r\n"), "\ufeff" + pool, utf16} {
		root := testkit.Tree(t, map[string]string{
			"db/x.go": saved, "main.go": "func main() {\n\topenConnectionPool()\n}\n", "db/x_test.go": "func TestOpenConnectionPool() {}\n",
		})
		if got := search(t, root, "where are connection pools opened", Options{}).Text(); !strings.HasPrefix(got, want) {
			t.Errorf("from %q, got\n%s", saved, got)
		}
	}
}

func TestWhatIsNeverShown(t *testing.T) {
	outside := testkit.Tree(t, map[string]string{"a.txt": "giraffe"})
	root := testkit.Tree(t, map[string]string{
		"shown.txt": "giraffe sk-0123456789\x1b", ".env": "MY_API_KEY=sk-0123456789 # giraffe", "app/.ENV.local": "giraffe", "prod.env": "giraffe",
		".git/config": "giraffe", "node_modules/a.js": "giraffe", "private/a.txt": "giraffe", "giraffe.pem": "giraffe giraffe", "binary": "giraffe\x00",
		"huge.txt": strings.Repeat("giraffe\n", maxFileBytes/8+1),
	})
	for link, target := range map[string]string{"out": outside, "out.txt": filepath.Join(outside, "a.txt"), "alias.txt": ".env"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	hide := func(path string) bool { return path == "private" || path == "giraffe.pem" }
	const want = "=== shown.txt:1-1 ===\n1\tgiraffe [MY_API_KEY]\n\n[Files not searched, being unreadable or over 4 MiB: 1.]\n"
	if got := search(t, root, "giraffe", Options{Hide: hide}).Text(); got != want {
		t.Errorf("got %q", got)
	}
	for _, path := range []string{"..", outside, "out", "out.txt", "alias.txt", ".env", "private/a.txt", "giraffe.pem", "missing"} {
		if results, err := Search(t.Context(), config.At(root), "giraffe", Options{Path: path, Hide: hide}); err == nil {
			t.Errorf("%s gave %s", path, results.Text())
		}
	}
}

func TestPathsAndNames(t *testing.T) {
	root := testkit.Tree(t, map[string]string{"a/x.md": "设置代理", "ab/x.md": "设置代理", "Dockerfile": "FROM scratch"})
	for _, path := range []string{"a", "./a/", "a/x.md", filepath.Join(root, "a")} {
		if got := paths(search(t, root, "代理", Options{Path: path})); !slices.Equal(got, []string{"a/x.md"}) {
			t.Errorf("in %s: %v", path, got)
		}
	}
	if got := paths(search(t, root, "dockerfile", Options{Path: "."})); !slices.Equal(got, []string{"Dockerfile"}) {
		t.Errorf("by name: %v", got)
	}
	if got := search(t, root, "giraffe", Options{}).Text(); got != "Nothing matches. Files searched: 3.\n" {
		t.Errorf("got %q", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Search(ctx, config.At(root), "x", Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestWhatGitIgnoresIsLeftOut(t *testing.T) {
	git := testkit.Need(t, "git")
	files := map[string]string{".gitignore": "/web/dist\n*.log\n", "web/lib/.gitignore": "out/\n"}
	for _, name := range []string{"a.js", "a.log", "dist/a.js", "new/a.js", "new/a.log", "lib/a.js", "lib/out/a.js"} {
		files["web/"+name] = "giraffe"
	}
	root := testkit.Tree(t, files)
	for _, repository := range []string{root, filepath.Join(root, "web", "lib")} {
		testkit.Must(t, exec.Command(git, "init", "-q", repository).Run())
	}
	got := paths(search(t, filepath.Join(root, "web"), "giraffe", Options{}))
	if !slices.Equal(got, []string{"a.js", "lib/a.js", "new/a.js"}) {
		t.Errorf("got %q", got)
	}
}

func TestLinesAreTheFilesOwnAndFitTheBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	parts := []string{"\n", "\n\n", "func giraffe() {\n", "\tgiraffe++\n", "}\n", "\tother()\n", strings.Repeat("é other ", 300), "giraffe "}
	files := map[string]string{}
	for i := range 20 {
		for range 200 {
			files[fmt.Sprint(i, ".go")] += parts[random.IntN(len(parts))]
		}
	}
	root := testkit.Tree(t, files)
	for budget := leastChars; budget < 50000; budget *= 2 {
		results := search(t, root, "giraffe", Options{MaxChars: budget})
		if text := results.Text(); len(results.Passages) == 0 || utf8.RuneCountInString(text) > budget || !strings.Contains(text, "More passages match") {
			t.Fatalf("for a budget of %d:\n%s", budget, text)
		}
		for _, p := range results.Passages {
			lines := strings.Split(files[p.Path], "\n")
			for i, line := range p.Lines {
				if !strings.Contains(lines[p.FirstLine-1+i], strings.Trim(line, "…")) {
					t.Fatalf("%s:%d is not %q", p.Path, p.FirstLine+i, line)
				}
			}
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add(pool)
	f.Fuzz(func(t *testing.T, text string) {
		for end := 0; end < len(text); {
			at := (end + len(text)) / 2
			start, next := passageAround(text, end, at, len(text)%2 == 0)
			if start < end || start > at || next <= at || next-start > maxPassageBytes {
				t.Fatalf("after %d, the passage around %d is %d to %d", end, at, start, next)
			}
			end = next
		}
	})
}

func BenchmarkGoSource(b *testing.B) {
	output, err := exec.Command("go", "env", "GOROOT").Output()
	testkit.Must(b, err)
	project := config.At(filepath.Join(strings.TrimSpace(string(output)), "src"))
	for _, words := range []string{"ListenAndServeTLS", "close idle connections timeout", "return error string value type"} {
		b.Run(words, func(b *testing.B) {
			for b.Loop() {
				_, err := Search(b.Context(), project, words, Options{})
				testkit.Must(b, err)
			}
		})
	}
}
