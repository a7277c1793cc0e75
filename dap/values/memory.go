package values

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"cudalens/toolchain/debugger"
	"cudalens/toolchain/mi"
)

// The debugger's names for the spaces that one address can reach from a host frame and from a device frame.
const (
	global  = "global"
	generic = "generic"
)

// Address is a place in memory. Space is empty for the host's, or else the debugger's word, such as "shared".
type Address struct {
	Space  string
	Offset uint64
}

// Private reports whether the offset means something only to one GPU thread, block or kernel.
func (a Address) Private() bool {
	return a.Space != "" && a.Space != generic && a.Space != "constant" && !strings.HasSuffix(a.Space, global)
}

// Plus returns the address that is some bytes further on.
func (a Address) Plus(bytes int) Address { return Address{a.Space, a.Offset + uint64(bytes)} }

// Layout is the process's memory map, read once a stop. The zero value is ready; jobs run one at a time, so it has no lock.
type Layout struct {
	loaded   bool
	mappings []mapping
}

type mapping struct {
	start, end uint64
	// device marks what the host cannot read: a range that the driver reserves, or one of its device files.
	device bool
}

var mappingLine = regexp.MustCompile(`(?m)^\s*(0x\w+)\s+(0x\w+)\s+0x\w+\s+0x\w+\s+([r-][w-][x-][ps])(.*)$`)

func (l *Layout) load(job *debugger.Job) {
	if l.loaded || job.Debugger().IsCore() {
		return
	}
	text, err := job.Console("info proc mappings")
	l.loaded = err == nil
	for _, parts := range mappingLine.FindAllStringSubmatch(text, -1) {
		start, _ := strconv.ParseUint(parts[1], 0, 64)
		end, _ := strconv.ParseUint(parts[2], 0, 64)
		l.mappings = append(l.mappings, mapping{start, end, strings.HasPrefix(parts[3], "---") || strings.Contains(parts[4], "/dev/nvidia")})
	}
}

// hostSpace says where an address that host code holds really is. Reading a device range through the host gives zeros and no error.
func (r *Reader) hostSpace(address uint64) (string, error) {
	r.layout.load(r.job)
	cuda := r.job.Debugger().CUDA()
	if len(r.layout.mappings) == 0 && cuda {
		if _, err := r.evaluate(fmt.Sprintf("*(@global unsigned char *)%#x", address)); err == nil {
			return global, nil
		}
	}
	for _, m := range r.layout.mappings {
		switch {
		case address < m.start || address >= m.end || !m.device:
		case cuda:
			return global, nil
		default:
			return "", fmt.Errorf("%#x is not readable host memory; to read device memory, debug with cuda-gdb", address)
		}
	}
	return "", nil
}

// Locate finds the space of a bare address.
func (r *Reader) Locate(offset uint64) (Address, error) {
	space, err := r.hostSpace(offset)
	if r.onGPU() && (space == global || r.job.Debugger().IsCore()) {
		space = generic
	}
	return Address{space, offset}, err
}

// addressOf finds a typed object in memory.
func (r *Reader) addressOf(o object) (Address, error) {
	space := o.space
	if space == "" {
		space = o.resolved.space
	}
	if space == "register" || space == "" && r.onGPU() {
		return Address{}, fmt.Errorf("%s is not in memory", o.expr)
	}
	offset, err := r.integer("&" + o.expr)
	return Address{space, offset}, err
}

const (
	// chunkSize is the most that the debugger holds in one value by default.
	chunkSize = 64 << 10
	pageSize  = 4096
)

// ReadMemory returns size bytes, or as many as can be read from the start together with the reason why not more.
func (r *Reader) ReadMemory(at Address, size int) ([]byte, error) {
	if size > 4*chunkSize && r.job.Debugger().Local() {
		if data, err := r.dump(at, size); err == nil {
			return data, nil
		}
	}
	var data []byte
	// A failed read is halved until it finds the edge of what is readable.
	for step := chunkSize; len(data) < size; {
		step = min(step, size-len(data))
		chunk, err := r.readChunk(at.Plus(len(data)), step)
		if err != nil && (step == 1 || !r.readable(at.Plus(len(data)))) {
			return data, err
		} else if err != nil {
			step /= 2
		}
		data = append(data, chunk...)
	}
	return data, nil
}

func (r *Reader) readable(at Address) bool {
	_, err := r.readChunk(at, 1)
	return err == nil
}

func arrayAt(at Address, elemSize, count int) string {
	qualifier := ""
	if at.Space != "" {
		qualifier = "@" + at.Space + " "
	}
	return fmt.Sprintf("*(%s%s (*)[%d])%#x", qualifier, unsignedTypes[elemSize], count, at.Offset)
}

func (r *Reader) readChunk(at Address, size int) ([]byte, error) {
	if at.Space == "" {
		fields, err := r.job.Run(fmt.Sprintf("-data-read-memory-bytes %#x %d", at.Offset, size))
		if blocks := fields.Tuples("memory"); err == nil && len(blocks) > 0 && blocks[0].Address("offset") == 0 {
			return hex.DecodeString(blocks[0].String("contents"))
		}
		return nil, fmt.Errorf("cannot read memory at %#x", at.Offset)
	}
	word := 8
	for size%word != 0 {
		word /= 2
	}
	text, err := r.job.Console("with print elements unlimited -- with print repeats unlimited -- output/x " + arrayAt(at, word, size/word))
	if err != nil {
		return nil, plainError(err)
	}
	var data []byte
	for digits := range strings.SplitSeq(strings.Trim(text, "{}\n"), ",") {
		if value, err := strconv.ParseUint(strings.TrimSpace(digits), 0, 64); err == nil {
			data = binary.LittleEndian.AppendUint64(data, value)[:len(data)+word]
		}
	}
	if len(data) != size {
		return nil, fmt.Errorf("cannot read %s memory at %#x", at.Space, at.Offset)
	}
	return data, nil
}

// dump moves a large range through a file that has no name, which is many times quicker than printing it.
func (r *Reader) dump(at Address, size int) ([]byte, error) {
	descriptor, err := unix.MemfdCreate("cudalens", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptor), "dump")
	defer file.Close()
	command := fmt.Sprintf("with max-value-size unlimited -- dump binary value /proc/%d/fd/%d %s", os.Getpid(), descriptor, arrayAt(at, 1, size))
	if _, err := r.job.Console(command); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err = io.ReadFull(file, data)
	return data, err
}

// WriteMemory stores bytes, and returns how many it stored before a failure.
func (r *Reader) WriteMemory(at Address, data []byte) (int, error) {
	if r.job.Debugger().IsCore() {
		return 0, debugger.ErrCore
	}
	for written := 0; written < len(data); written += pageSize {
		chunk, to := data[written:min(len(data), written+pageSize)], at.Plus(written)
		command := fmt.Sprintf("-data-write-memory-bytes %#x %x", to.Offset, chunk)
		if at.Space != "" {
			literal := strings.ReplaceAll(strings.Trim(fmt.Sprint(chunk), "[]"), " ", ",")
			command = mi.ConsoleCommand(fmt.Sprintf("set variable %s = {%s}", arrayAt(to, 1, len(chunk)), literal))
		}
		if _, err := r.job.Run(command); err != nil {
			return written, plainError(err)
		}
	}
	return len(data), nil
}

// text reads a string of the given length, or up to its terminator where length is negative, and quotes it.
func (r *Reader) text(at Address, length int) (string, error) {
	const longest = 1000
	size := longest + 1
	if length >= 0 {
		size = min(size, length)
	}
	data, err := r.ReadMemory(at, size)
	text, terminated := string(data), false
	if length < 0 {
		text, _, terminated = strings.Cut(text, "\x00")
	}
	switch {
	case err != nil && !terminated:
		return "", err
	case len(text) > longest:
		return strconv.Quote(text[:longest]) + ellipsis, nil
	}
	return strconv.Quote(text), nil
}
