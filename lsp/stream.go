package lsp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// MaxMessageSize is the largest message that is read. A larger one is refused, and the session goes on.
const MaxMessageSize = 64 << 20

// maxHeaderSize keeps input that is not LSP, and has no blank line, from being read into memory without end.
const maxHeaderSize = 64 << 10

// stream frames messages. Unlike the library's, it survives a message that is oversized or not JSON.
type stream struct {
	in *textproto.Reader
	// allowance is how much more may be read for the present part of a message.
	allowance *io.LimitedReader
	// ended is closed once nothing more can be read, after err is set.
	ended chan struct{}
	err   error

	writing sync.Mutex
	out     io.Writer
}

func newStream(in io.Reader, out io.Writer) *stream {
	allowance := &io.LimitedReader{R: in}
	return &stream{in: textproto.NewReader(bufio.NewReader(allowance)), allowance: allowance, out: out, ended: make(chan struct{})}
}

func (s *stream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for {
		message, err := s.next(ctx)
		if err != nil {
			s.err = err
			close(s.ended)
		}
		if message != nil || err != nil {
			return message, 0, err
		}
	}
}

// next returns no message and no error for a frame that it has refused.
func (s *stream) next(ctx context.Context) (jsonrpc2.Message, error) {
	s.allowance.N = maxHeaderSize
	header, err := s.in.ReadMIMEHeader()
	if errors.Is(err, io.EOF) && s.allowance.N > 0 {
		return nil, io.EOF
	}
	size, sizeErr := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if err != nil || sizeErr != nil || size < 0 {
		return nil, errors.New("a message has no valid Content-Length header; this command is for an editor to start")
	}
	s.allowance.N = size
	if size > MaxMessageSize {
		return nil, s.refuseOversized(ctx, size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(s.in.R, body); err != nil {
		return nil, io.EOF
	}
	message, err := jsonrpc2.DecodeMessage(body)
	if err != nil {
		_, err = s.Write(ctx, jsonrpc2.NewResponse(leadingID(body), nil, err))
		return nil, err
	}
	return message, nil
}

func (s *stream) refuseOversized(ctx context.Context, size int64) error {
	head, _ := s.in.R.Peek(1024)
	id := leadingID(head)
	if _, err := io.CopyN(io.Discard, s.in.R, size); err != nil {
		return io.EOF
	}
	text := fmt.Sprintf("cudalens ignored a message of %d MiB, above its %d MiB limit. If a file is that large, close it.", size>>20, MaxMessageSize>>20)
	var refusal jsonrpc2.Message = jsonrpc2.NewResponse(id, nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, text))
	if !id.IsValid() {
		params := rawJSON(protocol.ShowMessageParams{Type: protocol.MessageTypeError, Message: text})
		refusal = jsonrpc2.NewNotification(protocol.MethodWindowShowMessage, jsonrpc2.RawMessage(params))
	}
	_, err := s.Write(ctx, refusal)
	return err
}

// leadingID finds the id of a request that cannot be read whole, so that its sender is not left waiting.
func leadingID(head []byte) jsonrpc2.ID {
	decoder := json.NewDecoder(bytes.NewReader(head))
	for _, err := decoder.Token(); err == nil; {
		key, _ := decoder.Token()
		var value any
		if err = decoder.Decode(&value); key != "id" {
			continue
		}
		switch id := value.(type) {
		case float64:
			return jsonrpc2.NewNumberID(int64(id))
		case string:
			return jsonrpc2.NewStringID(id)
		}
	}
	return jsonrpc2.ID{}
}

func (s *stream) Write(_ context.Context, message jsonrpc2.Message) (int64, error) {
	// Text quoted from a Latin-1 header would otherwise make the whole message unreadable.
	body := bytes.ToValidUTF8(jsonrpc2.AppendMessage(nil, message), []byte("\uFFFD"))
	s.writing.Lock()
	defer s.writing.Unlock()
	written, err := fmt.Fprintf(s.out, "Content-Length: %d\r\n\r\n%s", len(body), body)
	return int64(written), err
}

func (s *stream) Close() error { return nil }

// codec encodes the protocol's unions, which plain JSON cannot.
type codec struct{}

func (codec) Marshal(value any) ([]byte, error)      { return protocol.Marshal(value) }
func (codec) Unmarshal(data []byte, value any) error { return protocol.Unmarshal(data, value) }

// rawJSON encodes one of our own values, which cannot fail.
func rawJSON(value any) protocol.LSPAny {
	encoded, _ := protocol.Marshal(value)
	return encoded
}
