package nvcc

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"cudalens/toolchain/fatbin"
	"cudalens/toolchain/listing"
	"cudalens/toolchain/proc"
)

// DeviceCode is the code that a compile generated.
type DeviceCode struct {
	PTX   []*listing.Function
	cubin []byte
}

// keepCode reads what nvcc left in its folder.
func (r *Result) keepCode(scratch string, relocatable bool) {
	r.Code = &DeviceCode{}
	r.Code.cubin, _ = os.ReadFile(filepath.Join(scratch, "out.cubin"))
	entries, _ := os.ReadDir(scratch)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".ptx" {
			text, _ := os.ReadFile(filepath.Join(scratch, entry.Name()))
			r.Code.PTX = listing.PTX(string(text))
			if relocatable {
				r.addLinkedShared(listing.StaticShared(string(text)))
			}
		}
	}
	built, err := fatbin.Parse(slices.Clone(r.Code.cubin))
	if err != nil {
		return
	}
	bounds := map[string]int{}
	for _, function := range built.Functions() {
		bounds[function.Symbol] = function.MaxThreads
	}
	for i := range r.Kernels {
		r.Kernels[i].MaxThreads = bounds[r.Kernels[i].Symbol]
	}
}

// addLinkedShared counts what ptxas leaves to the linker under -rdc: the __shared__ variables of templates, helpers and namespaces.
func (r *Result) addLinkedShared(sizes map[string]int) {
	for i, kernel := range r.Kernels {
		r.Kernels[i].Shared = max(kernel.Shared, listing.Total(listing.Reached(r.Code.PTX, kernel.Symbol), sizes))
	}
}

// SASS disassembles the code with the given nvdisasm.
func (c *DeviceCode) SASS(ctx context.Context, nvdisasm string) ([]*listing.Function, error) {
	scratch, err := os.MkdirTemp("", "cudalens-sass-")
	if err == nil {
		defer os.RemoveAll(scratch)
		err = os.WriteFile(filepath.Join(scratch, "out.cubin"), c.cubin, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("nvdisasm needs a temporary file (%w); make room, or set TMPDIR", err)
	}
	cmd := proc.Command(ctx, nvdisasm, "--print-code", "--print-line-info-inline", "out.cubin")
	cmd.Dir = scratch
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("nvdisasm failed (%w): %.300s; use the one that came with this nvcc, or show the PTX instead", err, output)
	}
	return listing.SASS(string(output)), nil
}
