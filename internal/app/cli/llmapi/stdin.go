package llmapi

import (
	"io"
	"io/fs"
	"os"
)

// mayHoldInput reports, without reading, whether something was piped or redirected to a stream.
func mayHoldInput(stream *os.File) bool {
	info, err := stream.Stat()
	if err != nil {
		return false
	}
	if info.Mode().IsRegular() {
		position, _ := stream.Seek(0, io.SeekCurrent)
		return position < info.Size()
	}
	return info.Mode()&fs.ModeNamedPipe != 0 && !isDrained(stream)
}
