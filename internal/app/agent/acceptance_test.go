//go:build unix

package agent_test

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
)

const todoApp = `import { useState } from "react"

export default function App() {
  const [items, setItems] = useState([])
  return (
    <main>
      <h1>To do: {items.length}</h1>
      <form action={form => setItems([...items, form.get("item")])}>
        <input name="item" aria-label="New item" />
        <button>Add</button>
      </form>
      <ul>{items.map(item => <li key={item}>{item}</li>)}</ul>
    </main>
  )
}
`

// The model is scripted, so this proves the wiring and not a model's skill. All
// else is real: npm, Vite, React, the guard, the sandbox and Chromium.
func TestBuildsAndUsesAReactApp(t *testing.T) {
	testkit.Need(t, "bwrap")
	testkit.Need(t, "npm")
	s := newSession(t, nil)
	browsertest.User(t, s.User)
	s.Env = append(s.Env, "npm_config_registry="+registry(t), "npm_config_audit=false", "npm_config_update_notifier=false")
	s.OK("git", "init")
	s.OK("devinify", "init")

	var address, snapshot string
	browse := func(action, label, text string) llmtest.Reply {
		ref := regexp.MustCompile(label + `.*?\b(e\d+)\b`).FindStringSubmatch(snapshot + label + " e0")[1]
		return llmtest.Call("browse", map[string]string{"action": action, "ref": ref, "text": text})
	}
	patiently := func(command, dir string) llmtest.Reply {
		return llmtest.Call("execute_command", fmt.Sprintf(`{"command":%q,"working_directory":%q,"wait_seconds":300}`, command, dir))
	}
	turn := 0
	s.model.Respond(func(request llmtest.Request) llmtest.Reply {
		switch turn++; turn {
		case 1:
			return patiently("npm create -y vite@latest todo -- --template react --no-interactive", ".")
		case 2:
			// The template's linters are not in the loopback registry.
			return write("todo/package.json", `{"type":"module","scripts":{"dev":"vite"},"dependencies":{"react":"*","react-dom":"*","vite":"*"}}`).
				And(write("todo/vite.config.js", "export default {}\n")).And(write("todo/src/App.jsx", todoApp))
		case 3:
			return patiently("npm install", "todo")
		case 4:
			return run("cd todo && npm run dev -- --host 127.0.0.1 --port 0")
		case 5:
			address = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(request.Last())
			return llmtest.Call("browse", `{"action":"open","url":"http://`+address+`"}`).And(llmtest.Call("browse", `{"action":"snapshot"}`))
		case 6:
			snapshot = request.Last()
			return browse("fill", `textbox "New item"`, "Buy milk").And(browse("click", `button "Add"`, ""))
		case 7:
			return llmtest.Call("browse", `{"action":"read"}`).And(llmtest.Call("browse", `{"action":"screenshot"}`))
		}
		return done
	})
	s.OK("devinify", "agent", "Build a to-do app with Vite and React, and try it")

	s.wantResults("Exit code 0", "Wrote", "Wrote", "Wrote", "Exit code 0", "in the background", "", "To do: 0", "", "", "- Buy milk", "screenshot")
	if !strings.Contains(string(s.lastRequest().Body), "data:image/png;base64,") {
		t.Error("the model was not shown the screenshot")
	}
	testkit.Eventually(t, "the dev server has ended", func() bool {
		connection, err := net.Dial("tcp", address)
		return err != nil || connection.Close() != nil
	})
}

// registry serves the installed test apps' packages as an npm registry on loopback, and returns its address.
func registry(t *testing.T) string {
	t.Helper()
	modules := filepath.Join(testkit.Root(t), "internal", "web", "browser", "testdata", "apps", "node_modules")
	if !exists(filepath.Join(modules, "create-vite")) {
		testkit.Missing(t, "create-vite (npm ci --prefix internal/web/browser/testdata/apps)")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, wantsArchive := strings.CutSuffix(r.URL.Path, "/-/package.tgz")
		files := os.DirFS(filepath.Join(modules, name))
		manifest, err := fs.ReadFile(files, "package.json")
		var about struct{ Name, Version string }
		switch {
		case err != nil || json.Unmarshal(manifest, &about) != nil:
			http.NotFound(w, r)
		case wantsArchive:
			if err := pack(w, files); err != nil {
				t.Errorf("packing %s: %v", name, err)
			}
		default:
			fmt.Fprintf(w, `{"name":%q,"dist-tags":{"latest":%[2]q},"versions":{%[2]q:{"dist":{"tarball":%q},%s}}`,
				about.Name, about.Version, "http://"+r.Host+name+"/-/package.tgz", manifest[1:])
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func pack(w http.ResponseWriter, files fs.FS) error {
	compressed, _ := gzip.NewWriterLevel(w, gzip.NoCompression)
	defer compressed.Close()
	archive := tar.NewWriter(compressed)
	defer archive.Close()
	return fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(files, path)
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: "package/" + path, Mode: 0o755, Size: int64(len(content))})
		}
		if err == nil {
			_, err = archive.Write(content)
		}
		return err
	})
}
