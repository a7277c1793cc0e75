// Package source identifies files, reads them within limits and converts between offsets and positions.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// MaxFileSize is the largest source, build or settings file that is read.
const MaxFileSize = 16 << 20

var (
	// ErrTooLarge marks a file above MaxFileSize.
	ErrTooLarge = fmt.Errorf("larger than the %d MiB limit", MaxFileSize>>20)
	// ErrNotRegular marks a folder, device or pipe, which could block or never end.
	ErrNotRegular = errors.New("not a regular file")
)

// Read returns a file's text as an editor shows it: without a byte-order mark, line endings untouched.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is %w", path, ErrNotRegular)
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("%s is %w", path, ErrTooLarge)
	}
	text, err := os.ReadFile(path)
	return TrimBOM(text), err
}

// TrimBOM drops a leading UTF-8 byte-order mark.
func TrimBOM(text []byte) []byte {
	return bytes.TrimPrefix(text, []byte("\uFEFF"))
}

// Exists reports whether path leads to a file or folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Canonical returns the one name by which a file is known: absolute, with symbolic links resolved as far as it exists.
func Canonical(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Canonical(parent), filepath.Base(path))
	}
	return path
}

// Resolve reads path relative to dir unless it is absolute.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Within reports whether path is dir or lies below it.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
