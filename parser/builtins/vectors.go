package builtins

import "slices"

var lengthKeepers = []string{"data", "size", "empty", "begin", "end", "cbegin", "cend", "at", "front", "back"}

// KeepsLength reports whether a method of std::vector, or of Thrust's vectors, leaves the length alone.
func KeepsLength(method string) bool { return slices.Contains(lengthKeepers, method) }
