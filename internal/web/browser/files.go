package browser

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// MaxTransferBytes limits an upload or a download. It is Playwright's limit for the files of one upload.
const MaxTransferBytes = 50 << 20

// Files is a door's rules for the files that actions name. The warm process opens none of them.
type Files interface {
	Open(path string) (*os.File, error)
	CheckWrite(path string) error
	Write(path string, data []byte) error
}

// File is one that an action names.
type File struct {
	Name    string
	Path    string // absolute, to record
	Content []byte // for Upload
}

func (c Client) files() Files {
	if c.Files != nil {
		return c.Files
	}
	return localFiles{paths: protect.For(c.Project)}
}

// CheckWrite refuses a file that no action may write.
func (c Client) CheckWrite(path string) error { return c.files().CheckWrite(path) }

func (c Client) checkRead(path string) error {
	file, err := c.files().Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// absolute resolves a path as the door's Files do: a tool's start at the project's root.
func (c Client) absolute(path string) string {
	if c.Files != nil && !filepath.IsAbs(path) {
		path = filepath.Join(c.Project.Root, path)
	}
	path, _ = filepath.Abs(path)
	return protect.Real(path)
}

// saveDownload writes a download to path. A different file that is there is first copied, and the reply says where to.
func (c Client) saveDownload(path string, reply Reply) (Reply, error) {
	old, err := c.readAtMost(path, MaxTransferBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return Reply{}, fmt.Errorf("%w, so no copy of it can be kept. Name another file", err)
	case !bytes.Equal(old, reply.Download):
		kept := filepath.Join(os.TempDir(), "replaced-"+rand.Text()[:8]+"-"+filepath.Base(path))
		if err := safefile.Write(kept, old, 0o600); err != nil {
			return Reply{}, fmt.Errorf("%s exists, and no copy of it can be kept: %w. Name another file", path, err)
		}
		note := fmt.Sprintf("The download replaced %s. The file that was there is kept as %s.", path, kept)
		reply.Answer.Text += "\n" + note
		reply.Problems = append(reply.Problems, note)
	}
	if err := c.files().Write(path, reply.Download); err != nil {
		return Reply{}, err
	}
	return reply, nil
}

// readAtMost refuses a file that is larger than limit.
func (c Client) readAtMost(path string, limit int64) ([]byte, error) {
	file, err := c.files().Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	return content, err
}

// localFiles are the command line's: any file that is neither secret nor protected.
type localFiles struct {
	paths *protect.Paths
	// The guard cannot see the paths inside a flow, so those stay in the project or the temp folder.
	inFlow bool
}

func (f localFiles) check(path string) error {
	full, _ := filepath.Abs(path)
	target := protect.Real(full)
	nearby := protect.Inside(f.paths.Root, target) || protect.Inside(protect.Real(os.TempDir()), target)
	switch info, err := os.Stat(full); {
	case f.paths.Secret(full):
		return fmt.Errorf("%s may hold secrets, so the browser neither reads nor writes it", path)
	case f.inFlow && !nearby:
		return fmt.Errorf("%s is outside the project, so a flow cannot use it", path)
	case err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	}
	return nil
}

func (f localFiles) Open(path string) (*os.File, error) {
	if err := f.check(path); err != nil {
		return nil, err
	}
	return os.Open(path)
}

func (f localFiles) CheckWrite(path string) error {
	full, _ := filepath.Abs(path)
	if f.paths.Protected(full) {
		return fmt.Errorf("%s is protected, because it can run programs or loosen the guard. Name another file", path)
	}
	return f.check(path)
}

func (f localFiles) Write(path string, data []byte) error {
	if err := f.CheckWrite(path); err != nil {
		return err
	}
	return safefile.Write(path, data, 0o666)
}
