package view

import (
	"context"
	"fmt"
	"strconv"

	"cudalens/toolchain/debugger"
	"cudalens/toolchain/values"
)

// maxRead is the most that one request reads.
const maxRead = 2 << 20

// located is an address and a place from which it can be reached.
type located struct {
	place debugger.Place
	values.Address
}

// memoryReference is a plain address, followed by a handle where only one thread or block can use it.
func (v *View) memoryReference(place debugger.Place, at values.Address) string {
	reference := fmt.Sprintf("%#x", at.Offset)
	if at.Private() {
		reference += fmt.Sprintf("@%s:%d", at.Space, v.newHandle())
		v.private[reference] = located{place, at}
	}
	return reference
}

// locate resolves a memory reference plus an offset.
func (v *View) locate(ctx context.Context, reference string, offset int) (located, error) {
	stop, err := v.current()
	if err != nil {
		return located{}, err
	}
	if at, known := v.private[reference]; known {
		return located{at.place, at.Plus(offset)}, nil
	}
	address, err := strconv.ParseUint(reference, 0, 64)
	if err != nil {
		return located{}, fmt.Errorf("%q is not an address, or is from an earlier stop; give one such as 0x7f0000001000", reference)
	}
	address += uint64(offset)
	device := located{stop.Place(), values.Generic(address)}
	if stop.Focus != nil && v.debugger.IsCore() {
		return device, nil
	}
	host := located{place: debugger.Place{Stop: stop.Number, HostThread: max(1, stop.HostThread)}}
	err = v.read(ctx, host.place, func(r *values.Reader) (err error) {
		host.Address, err = r.Locate(address)
		return err
	})
	if host.Space != "" && stop.Focus != nil {
		return device, err
	}
	return host, err
}

// ReadMemory returns the address that a reference and offset stand for, and as many of count bytes as are readable there.
func (v *View) ReadMemory(ctx context.Context, reference string, offset, count int) (address uint64, data []byte, unreadable int, err error) {
	at, err := v.locate(ctx, reference, offset)
	if err != nil {
		return 0, nil, 0, err
	}
	count = min(max(0, count), maxRead)
	err = v.read(ctx, at.place, func(r *values.Reader) error {
		data, _ = r.ReadMemory(at.Address, count)
		return nil
	})
	return at.Offset, data, count - len(data), err
}

// WriteMemory returns how many bytes it stored.
func (v *View) WriteMemory(ctx context.Context, reference string, offset int, data []byte) (written int, err error) {
	at, err := v.locate(ctx, reference, offset)
	if err != nil {
		return 0, err
	}
	err = v.read(ctx, at.place, func(r *values.Reader) error {
		written, err = r.WriteMemory(at.Address, data)
		return err
	})
	return written, err
}
