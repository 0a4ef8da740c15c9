package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// cacheVariable is set only inside the isolated run, where the real home is out of sight.
const cacheVariable = "DEVINIFY_BENCH_CACHE"

// A peer is a package, with its version, and the registry that has it. Its programs go on PATH.
type peer struct{ registry, spec string }

func npm(spec string) peer    { return peer{"npm", spec} }
func conda(spec string) peer  { return peer{"conda", spec} }
func debian(spec string) peer { return peer{"debian", spec} }

// peerDir is where a peer is installed.
func (b *bench) peerDir(p peer) string {
	return filepath.Join(b.cache, p.registry, strings.NewReplacer("/", "_", "=", "_").Replace(p.spec))
}

// install installs a peer unless it is there already, and returns the folder of its programs.
func (b *bench) install(p peer) string {
	dir := b.peerDir(p)
	var bin string
	var installer []string
	switch p.registry {
	case "npm":
		bin = filepath.Join(dir, "node_modules", ".bin")
		installer = []string{"npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", p.spec}
	case "conda":
		bin = filepath.Join(dir, "bin")
		installer = []string{"micromamba", "create", "-q", "-y", "-p", dir, "-c", "conda-forge", p.spec}
	default:
		if exec.Command("dpkg", "-s", p.spec).Run() != nil {
			check(loudly("apt-get", "install", "-y", p.spec).Run())
		}
		return ""
	}
	if _, err := os.Stat(bin); err != nil {
		check(loudly(installer...).Run())
	}
	return bin
}

func loudly(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	return cmd
}

func prepareAndIsolate(names []string) bool {
	cache := filepath.Join(must(os.UserCacheDir()), "devinify-bench")
	return attempt("run", cache, func(b *bench) {
		ours, built := b.tempDir(), filepath.Join(b.tempDir(), "devinify")
		// As scripts/release builds them.
		check(loudly("env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-ldflags=-s -w", "-o", built, "./cmd/devinify").Run())
		// Users run a copy. The linker's own file is cached in small pages, and starts a millisecond later.
		check(loudly("cp", built, ours).Run())
		for _, tool := range []string{"web_scraper", "search_engine", "llm_api"} {
			check(os.Symlink("devinify", filepath.Join(ours, tool)))
		}
		check(os.Setenv("PATH", ours+":"+os.Getenv("PATH")))
		for _, name := range names {
			for _, p := range append([]peer{debian("time"), debian("iproute2")}, areas[name].peers...) {
				if bin := b.install(p); bin != "" {
					check(os.Setenv("PATH", bin+":"+os.Getenv("PATH")))
				}
			}
			if prepare := areas[name].prepare; prepare != nil {
				prepare(b)
			}
		}

		isolate := []string{"unshare", "--net"}
		if os.Geteuid() != 0 {
			isolate = append(isolate, "--map-root-user")
		}
		isolate = append(isolate, "sh", "-c", `ip link set lo up && exec "$@"`, "sh", must(os.Executable()))
		inside := loudly(append(isolate, names...)...)
		inside.Stdout = os.Stdout
		inside.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.tempDir(), "LANG=C.UTF-8", cacheVariable + "=" + cache}
		check(inside.Run())
	})
}
