package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"cudalens/shared/source"
)

// userFile is the path of one of the user's own files, or "" when there is no home folder.
func userFile(name string) string {
	base, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "cudalens", name)
}

// writeUserFile replaces a file whole, so that a full disk leaves the old one.
func writeUserFile(name string, content []byte) error {
	if userFile(name) == "" {
		return errors.New("there is no folder for the user's settings; set HOME or XDG_CONFIG_HOME")
	}
	path := source.Canonical(userFile(name))
	partial := fmt.Sprint(path, ".", os.Getpid())
	defer os.Remove(partial)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(partial, content, 0o600); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
