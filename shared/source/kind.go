package source

import (
	"path/filepath"
	"strings"
)

// Kind is what a file's name says about its content.
type Kind int

// The kinds of file that hold C, C++ or CUDA.
const (
	Other Kind = iota
	CUDASource
	CUDAHeader
	HostSource
	HostHeader
)

// KindOf classifies a file by its extension.
func KindOf(path string) Kind {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".cu":
		return CUDASource
	case ".cuh":
		return CUDAHeader
	case ".c", ".cc", ".cpp", ".cxx", ".c++":
		return HostSource
	case ".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".inc", ".ipp", ".tpp":
		return HostHeader
	}
	return Other
}

// IsHeader reports whether files of this kind are included rather than compiled.
func (k Kind) IsHeader() bool { return k == CUDAHeader || k == HostHeader }

// IsCUDA reports whether files of this kind are always CUDA.
func (k Kind) IsCUDA() bool { return k == CUDASource || k == CUDAHeader }
