package protect

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/safefile"
)

// A listing is the entries of a folder that matter to a scan, each as a letter for its kind, its name and a slash.
type listing string

const folderEntry, socketEntry, suspectEntry = 'd', 's', 'f'

func readListing(dir string) (listing, error) {
	entries, err := os.ReadDir(dir)
	var list []byte
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir() && isBulk(name):
			continue
		case entry.IsDir():
			list = append(list, folderEntry)
		case entry.Type() == os.ModeSocket:
			list = append(list, socketEntry)
		case mayBeSecret(name):
			list = append(list, suspectEntry)
		default:
			continue
		}
		list = append(list, entry.Name()+"/"...)
	}
	return listing(list), err
}

// Listings remembers in a file what folders hold, so that a scan reads only those that have changed.
// Whoever can write that file can hide a secret file from the scan.
type Listings struct {
	file, program string
	stored, seen  map[string]listing // by the folder's inode and times
	misses        int
}

const (
	// A second change within one tick of the file system's clock would leave the time as it is.
	settleTime = 2 * time.Second
	// To read fewer folders than this costs less than to write the file.
	worthSaving = 100
)

// LoadListings reads the file, if this very program wrote it. Another version may know other secret names.
func LoadListings(file string) *Listings {
	l := &Listings{file: file, stored: map[string]listing{}, seen: map[string]listing{}}
	self, _ := os.Executable()
	l.program, _ = identify(self)
	content, _ := os.ReadFile(file)
	records, ok := strings.CutPrefix(string(content), l.program+"\n")
	if !ok || l.program == "" {
		return l
	}
	for record := range strings.SplitSeq(records, "\x00") {
		id, list, _ := strings.Cut(record, " ")
		l.stored[id] = listing(list)
	}
	return l
}

// identify names the present state of a file or folder, where the system keeps a time that no program can set.
func identify(path string) (id string, changed time.Time) {
	info, err := os.Stat(path)
	if err != nil {
		return "", changed
	}
	stamp := safefile.StampOf(info)
	if stamp.Changed == 0 {
		return "", changed
	}
	return fmt.Sprintf("%x.%x.%x", stamp.Inode, stamp.Changed, stamp.Modified), time.Unix(0, stamp.Changed)
}

func (l *Listings) read(dir string) listing {
	if l == nil {
		list, _ := readListing(dir)
		return list
	}
	id, changed := identify(dir)
	if list, ok := l.stored[id]; ok && id != "" {
		l.seen[id] = list
		return list
	}
	list, err := readListing(dir)
	if err == nil && id != "" && time.Since(changed) > settleTime {
		l.seen[id] = list
		l.misses++
	}
	return list
}

// Save writes the file. If it cannot, the next scan merely takes longer.
func (l *Listings) Save() {
	if l.misses < worthSaving {
		return
	}
	content := []byte(l.program + "\n")
	for id, list := range l.seen {
		content = append(content, id+" "+string(list)+"\x00"...)
	}
	_ = safefile.Write(l.file, content, 0o600)
}
