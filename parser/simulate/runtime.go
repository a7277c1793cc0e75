package simulate

import (
	"slices"

	"cudalens/parser/sema"
)

// Multiprocessors is the count that host code is told when it asks, as on an H100.
const Multiprocessors = 132

// pitchAlignment is what cudaMallocPitch rounds a row up to.
const pitchAlignment = 512

// gpuChoice is the default on which a value rests if it comes from the count of multiprocessors.
const gpuChoice = 1

var allocators = []string{"cudaMalloc", "cudaMallocAsync", "cudaMallocManaged", "cudaMallocHost", "cudaHostAlloc"}

// deviceFacts are those that launches are sized by, with their names in cudaDeviceProp and for cudaDeviceGetAttribute.
var deviceFacts = []struct {
	field, attribute string
	value
}{
	{"warpSize", "cudaDevAttrWarpSize", number(WarpSize, plainInt)},
	{"maxThreadsPerBlock", "cudaDevAttrMaxThreadsPerBlock", number(MaxThreads, plainInt)},
	{"multiProcessorCount", "cudaDevAttrMultiProcessorCount", number(Multiprocessors, plainInt).dependingOn(value{defaults: gpuChoice})},
}

// success is what the runtime's functions return. Launches are sought in a run where none fails.
var success = number(0, plainInt)

func isStatus(t *sema.Type) bool {
	return t.Kind == sema.EnumType && t.Entity != nil && t.Entity.Name == "cudaError"
}

var intShape = integerShape("int", plainInt)

// callRuntime runs the functions of the CUDA runtime and of Thrust that launches depend on.
func (m *machine) callRuntime(e *sema.Expr, name string, arguments []argument) (value, bool) {
	switch count := len(arguments); {
	case slices.Contains(allocators, name) && count >= 2:
		values := m.valuesOf(arguments)
		m.storeResult(values[0], m.allocate(e, values[1]))
	case name == "cudaMallocPitch" && count == 4:
		values := m.valuesOf(arguments)
		rounding := number(pitchAlignment-1, lengthShape.width)
		pitch := m.binary(nil, "&", m.binary(nil, "+", values[2], rounding), number(^rounding.number, rounding.width))
		m.storeResult(values[0], m.allocate(e, m.binary(nil, "*", pitch, values[3])))
		m.storeResult(values[1], pitch)
	case name == "cudaDeviceGetAttribute" && count == 3:
		m.storeResult(m.valueOf(arguments[0]), deviceAttribute(arguments[1].expr.Text()))
	case (name == "cudaGetDeviceProperties" || name == "cudaGetDeviceProperties_v2") && count == 2:
		m.storeResult(m.valueOf(arguments[0]), m.deviceProperties())
	case (name == "cudaLaunchKernel" || name == "cudaLaunchCooperativeKernel") && count >= 4:
		m.launchByPointer(e, arguments)
	case name == "cudaLaunchKernelEx" && count >= 2:
		m.launchByConfig(e, arguments)
	case name == "raw_pointer_cast" && count == 1:
		return m.castToRaw(arguments[0]), true
	default:
		return value{}, false
	}
	return success, true
}

func (m *machine) allocate(e *sema.Expr, bytes value) value {
	allocation := m.newMemory(Global, "", noShape)
	allocation.origin, allocation.sizedBy = e, bytes
	return pointerTo(allocation)
}

// storeResult fills the variable whose address a function was given.
func (m *machine) storeResult(address, v value) {
	if address.memory != nil {
		m.store(nil, operand{address, address.memory.shape.leaf(), true}, v)
	}
}

func deviceAttribute(name string) value {
	for _, fact := range deviceFacts {
		if fact.attribute == name {
			return fact.value
		}
	}
	return mystery
}

func (m *machine) deviceProperties() value {
	properties := cell{m.newVariable("", noShape), 0}
	m.objectIn(properties).rest = mystery
	for _, fact := range deviceFacts {
		m.put(cell{m.fieldOf(properties, fact.field, intShape), 0}, fact.value)
	}
	return properties.get()
}
