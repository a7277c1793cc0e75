package report

import (
	"context"

	"cudalens/toolchain/report/formats"
)

func (r *reader) readCore(context.Context, string, []byte, int) error { return formats.ErrUnknown }
