package scaffold_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
)

// copyTools gives a test binaries of its own, since init may write beside the one that runs.
func copyTools(t testing.TB, names ...string) string {
	t.Helper()
	dir := testkit.Tree(t, nil)
	for _, name := range names {
		source := testkit.Binary(t, name)
		target := filepath.Join(dir, filepath.Base(source))
		if os.Link(source, target) != nil {
			testkit.Must(t, os.WriteFile(target, []byte(testkit.Read(t, source)), 0o755))
		}
	}
	return dir
}

// project is a user in a folder, with the tools in place.
type project struct {
	*testkit.User
	t     testing.TB
	tools string
}

func newProject(t testing.TB, tools string, files map[string]string) project {
	t.Helper()
	user := testkit.NewUser(t, files)
	user.Env = append(user.Env, "PATH="+tools+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return project{user, t, tools}
}

func (p project) devinify(args ...string) testkit.Result {
	p.t.Helper()
	// The user's Run would look the name up among the shared binaries.
	var stdout, stderr strings.Builder
	cmd := p.Command(filepath.Join(p.tools, "devinify"), args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run()
	return testkit.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

func (p project) ok(args ...string) testkit.Result {
	p.t.Helper()
	result := p.devinify(args...)
	if result.Code != 0 {
		p.t.Fatalf("devinify %q: exit %d\n%s%s", args, result.Code, result.Stdout, result.Stderr)
	}
	return result
}

func (p project) read(name string) string { return testkit.Read(p.t, p.Path(name)) }

func (p project) requireTree(when string, want map[string]string) {
	p.t.Helper()
	if diff := cmp.Diff(want, snapshot(p.Dir)); diff != "" {
		p.t.Fatalf("%s, the tree differs (-want +got):\n%s", when, diff)
	}
}

// snapshot describes each file, link and folder below dir, with its mode.
func snapshot(dir string) map[string]string {
	tree := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == ".git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := os.Readlink(filepath.Join(dir, name))
		if err != nil {
			data, _ := os.ReadFile(filepath.Join(dir, name))
			content = string(data)
		}
		tree[name] = fmt.Sprintf("%s\n%s", info.Mode(), content)
		return nil
	})
	return tree
}

// TestScripts adds two commands: `remember` notes the tree, and `unchanged` requires it to be the same, byte for byte.
func TestScripts(t *testing.T) {
	tools := copyTools(t, binaries.Names...)
	type treeKey struct{}
	remembered := func(ts *testscript.TestScript) *map[string]string { return ts.Value(treeKey{}).(*map[string]string) }
	testkit.Scripts(t, testscript.Params{
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", tools+string(filepath.ListSeparator)+os.Getenv("PATH"))
			env.Values[treeKey{}] = new(map[string]string)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"remember": func(ts *testscript.TestScript, _ bool, _ []string) { *remembered(ts) = snapshot(ts.MkAbs(".")) },
			"unchanged": func(ts *testscript.TestScript, _ bool, _ []string) {
				if diff := cmp.Diff(*remembered(ts), snapshot(ts.MkAbs("."))); diff != "" {
					ts.Fatalf("the tree changed (-before +after):\n%s", diff)
				}
			},
		},
	})
}
