package wire

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// MaxMessageSize is the largest message that is read.
const MaxMessageSize = 256 << 20

// ReadFrame returns the content of the next message. go-dap's reader stops at 4 MiB, which a relayed listing can pass.
func ReadFrame(in *bufio.Reader) ([]byte, error) {
	length, err := contentLength(in)
	if err != nil {
		return nil, err
	}
	size, err := strconv.ParseInt(length, 10, 64)
	if err != nil || size < 0 || size > MaxMessageSize {
		return nil, fmt.Errorf("a DAP message needs a Content-Length of at most %d MiB, not %q", MaxMessageSize>>20, length)
	}
	content, err := io.ReadAll(io.LimitReader(in, size))
	if err == nil && int64(len(content)) < size {
		err = io.ErrUnexpectedEOF
	}
	return content, err
}

// contentLength reads a message's header. A line longer than the reader's buffer is an error.
func contentLength(in *bufio.Reader) (length string, err error) {
	for {
		line, err := in.ReadSlice('\n')
		name, value, _ := strings.Cut(strings.TrimSpace(string(line)), ":")
		if err != nil || name == "" {
			return length, err
		}
		if strings.EqualFold(name, "Content-Length") {
			length = strings.TrimSpace(value)
		}
	}
}
