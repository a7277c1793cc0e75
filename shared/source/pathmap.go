package source

import "path/filepath"

// PathMap maps the files or folders that a program was built from to where they are on this machine.
type PathMap map[string]string

// Local returns where a built path is here. The longest matching entry wins.
// A bare file name matches in any folder, since NVRTC records its sources below whatever folder the program ran in.
func (m PathMap) Local(built string) string {
	if local, ok := m[filepath.Base(built)]; ok {
		return local
	}
	longest, local := -1, built
	for from, to := range m {
		if len(from) > longest && Within(from, built) {
			rest, _ := filepath.Rel(from, built)
			longest, local = len(from), filepath.Join(to, rest)
		}
	}
	return local
}

// Built returns the path under which a local file was built.
func (m PathMap) Built(local string) string {
	inverse := make(PathMap, len(m))
	for from, to := range m {
		inverse[to] = max(inverse[to], from)
	}
	return inverse.Local(local)
}
