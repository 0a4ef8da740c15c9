package fetch

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// ErrTooLarge is the error for content past MaxBodyBytes.
var ErrTooLarge = errors.New("it is larger than the limit of 64 MiB; download it with another tool, such as curl")

// ReadAll reads content of at most MaxBodyBytes. Its size is given if known, and is otherwise 0 or less.
func ReadAll(from io.Reader, size int64) ([]byte, error) {
	if size > MaxBodyBytes {
		return nil, ErrTooLarge
	}
	buffer := bytes.NewBuffer(make([]byte, 0, max(size, 0)+bytes.MinRead))
	read, err := buffer.ReadFrom(io.LimitReader(from, MaxBodyBytes+1))
	if read > MaxBodyBytes {
		return nil, ErrTooLarge
	}
	return buffer.Bytes(), err
}

// readBody undoes the encodings that servers send unasked; net/http has undone gzip.
func readBody(response *http.Response) ([]byte, error) {
	switch encoding := strings.ToLower(response.Header.Get("Content-Encoding")); encoding {
	case "deflate":
		inflated, err := zlib.NewReader(response.Body)
		if err != nil {
			return nil, err
		}
		return ReadAll(inflated, 0)
	case "br", "zstd", "compress":
		return nil, fmt.Errorf("the server compressed its answer with %s, which was not asked for and cannot be read", encoding)
	}
	return ReadAll(response.Body, response.ContentLength)
}
