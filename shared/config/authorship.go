package config

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"cudalens/shared/source"
)

// MarkOwn notes, on the user's side, that this user wrote a project's file with this content. A checkout cannot bring such a mark along.
func MarkOwn(path string, content []byte) error {
	return writeUserFile(markName(path), []byte(digest(content)))
}

// IsOwn reports whether MarkOwn was last called with this content for the file.
func IsOwn(path string, content []byte) bool {
	mark, err := source.Read(userFile(markName(path)))
	return err == nil && string(mark) == digest(content)
}

func markName(path string) string { return filepath.Join("own", digest([]byte(path))) }

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
