package source

import (
	"io/fs"
	"os"
)

// Stamp tells one state of a file from another. It is zero where there is no file.
type Stamp struct{ Size, Time int64 }

// StampOf follows symbolic links, and takes a folder for no file.
func StampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return Stamp{}
	}
	return StampFrom(info)
}

// StampFrom counts one byte more than there is, so that no file has the zero stamp.
func StampFrom(info fs.FileInfo) Stamp {
	return Stamp{Size: info.Size() + 1, Time: info.ModTime().UnixNano()}
}
