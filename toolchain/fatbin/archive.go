package fatbin

import (
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"cudalens/shared/source"
)

const (
	archiveMagic     = "!<arch>\n"
	thinArchiveMagic = "!<thin>\n"
	memberHeaderSize = 60
)

// readArchive reads the objects of a static library. thinPath is set for a thin one, whose objects lie beside it.
func readArchive(content *io.SectionReader, thinPath string) (*File, error) {
	file := &File{}
	var longNames []byte
	for offset := int64(len(archiveMagic)); offset < content.Size(); offset += offset % 2 {
		name, size, err := memberHeader(content, offset)
		if err != nil {
			return nil, err
		}
		offset += memberHeaderSize
		table := name == "/" || name == "//" || name == "/SYM64/"
		var body *io.SectionReader
		if table || thinPath == "" {
			if size > content.Size()-offset {
				return nil, damaged("archive member %q is cut short", name)
			}
			body = io.NewSectionReader(content, offset, size)
			offset += size
		}
		switch {
		case name == "//":
			longNames, err = readImage(body, 0, uint64(size))
		case table:
		case body == nil:
			err = file.addOutsideMember(thinPath, memberName(name, longNames))
		default:
			err = file.addMember(body, memberName(name, longNames))
		}
		if err != nil {
			return nil, err
		}
	}
	return file, nil
}

func memberHeader(content *io.SectionReader, offset int64) (name string, size int64, err error) {
	header, err := readImage(content, offset, memberHeaderSize)
	if err == nil {
		size, err = strconv.ParseInt(strings.TrimSpace(string(header[48:58])), 10, 64)
	}
	if err != nil || size < 0 {
		return "", 0, damaged("no archive member starts at byte %d", offset)
	}
	return strings.TrimSpace(string(header[:16])), size, nil
}

func memberName(name string, longNames []byte) string {
	const longest = 4096
	if at, err := strconv.Atoi(strings.Trim(name, "/ ")); err == nil && name[0] == '/' && at >= 0 && at < len(longNames) {
		name, _, _ = strings.Cut(string(longNames[at:min(at+longest, len(longNames))]), "\n")
	}
	return strings.TrimSuffix(name, "/")
}

func (f *File) addOutsideMember(archive, name string) error {
	path := source.Resolve(filepath.Dir(archive), name)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("its member %s is missing; build the library again", path)
	}
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	return f.addMember(io.NewSectionReader(content, 0, info.Size()), name)
}

func (f *File) addMember(body *io.SectionReader, name string) error {
	if !hasPrefix(body, elf.ELFMAG) && !hasPrefix(body, containerMagic) {
		return nil
	}
	member, err := read(body)
	if err != nil {
		return fmt.Errorf("member %s: %w", name, err)
	}
	f.HostDebug = f.HostDebug || member.HostDebug
	for _, image := range member.Images {
		image.Member = name
		f.Images = append(f.Images, image)
	}
	return nil
}
