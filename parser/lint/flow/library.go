package flow

import (
	"slices"
	"strings"

	"cudalens/parser/sema"
)

// allocators store a pointer through their first argument. size is the position of the byte count, or 0.
var allocators = map[string]struct {
	space Space
	size  int
}{
	"cudaMalloc": {Device, 1}, "cudaMallocAsync": {Device, 1}, "cudaMallocPitch": {Device, 0},
	"cudaMallocManaged": {Managed, 1}, "cudaMallocHost": {Pinned, 1}, "cudaHostAlloc": {Pinned, 1},
}

// dereferencers read or write through that many of their first arguments.
var dereferencers = map[string]int{"memcpy": 2, "memmove": 2, "memcmp": 2, "memset": 1, "fread": 1, "fwrite": 1, "strlen": 1, "strcpy": 2}

// algorithms of namespace std read or write the range that starts at their first argument.
var algorithms = []string{
	"fill", "fill_n", "copy", "copy_n", "iota", "generate", "accumulate", "sort", "transform", "equal", "max_element", "min_element",
}

// callLibrary models a function of the runtime or the C and C++ libraries, and reports whether it knows it.
func (m *machine) callLibrary(call *sema.Expr, name string, object Value, arguments []Argument) (Value, bool) {
	if call.Callee.Is(sema.MemberExpr) {
		return m.callMethod(call, name, call.Callee.Operand(0).Type(), object)
	}
	count := len(arguments)
	arguments = append(slices.Clip(arguments), make([]Argument, 7)...)
	if allocator, found := allocators[name]; found && m.run == nil {
		m.allocateThrough(call, arguments[0], allocator.space, arguments[allocator.size], allocator.size > 0)
		return Value{}, true
	}
	for _, argument := range arguments[:dereferencers[name]] {
		m.access(argument.Node, argument.Memory)
		m.use(argument)
	}
	if slices.Contains(algorithms, name) && strings.HasPrefix(call.Callee.Text(), "std::") && arguments[0].Node.Type().Kind == sema.Pointer {
		m.access(arguments[0].Node, arguments[0].Memory)
	}
	if strings.HasPrefix(name, "atomic") {
		m.useDynamicShared(call, arguments[0].Memory)
	}
	switch name {
	case "exit", "abort", "_exit", "terminate", "__trap":
		m.state, m.jump = nil, nil
	case "min", "max":
		return combine(name, arguments[0].Value, arguments[1].Value), count == 2
	case "malloc":
		return m.allocateOnHost(call, arguments[0].Amount), true
	case "calloc":
		return m.allocateOnHost(call, arguments[0].product(arguments[1].Amount)), true
	case "free":
		m.free(call, arguments[0].Value)
	case "cudaFree", "cudaFreeHost", "cudaFreeAsync":
		m.release(call, arguments[0].Value)
	case "cudaGraphLaunch":
		// A graph with an allocation node makes the same address valid again.
		m.markFreed(func(*Allocation) bool { return true }, nil)
	case "cudaFuncSetAttribute":
		m.optIn(arguments[0].Node, arguments[1].Node, arguments[2].Amount)
	case "cudaLaunchKernel", "cudaLaunchCooperativeKernel":
		if count > 2 {
			m.facts.Runs = append(m.facts.Runs, &Run{Site: m.site(call), Config: arguments[1:3]})
		}
		return Value{}, false
	case "cudaHostRegister":
		if arguments[0].Memory != nil {
			arguments[0].Memory.Space = Pinned
		}
	case "__syncthreads", "__syncthreads_count", "__syncthreads_and", "__syncthreads_or":
		m.barrier(call)
	case "sync":
		return m.callMethod(call, name, arguments[0].Node.Type(), Value{})
	default:
		return Value{}, m.callTransfer(call, name, arguments)
	}
	return Value{}, true
}

func (m *machine) callMethod(call *sema.Expr, name string, t *sema.Type, object Value) (Value, bool) {
	if class := className(t); strings.HasPrefix(class, "cooperative_groups::") && strings.HasSuffix(class, "::thread_block") && name == "sync" {
		m.barrier(call)
		return Value{}, true
	}
	if owner := m.ownerOf(call.Callee); name == "data" && className(t) == "std::array" && owner != nil {
		return Value{Memory: m.storageOf(owner.root)}, true
	}
	if containerSpace(t) == UnknownSpace || object.Memory == nil {
		return Value{}, false
	}
	switch name {
	case "data":
		if t := call.Type(); object.Memory.fixedLength.valid && t.Kind == sema.Pointer {
			object.Memory.Bytes = bytesOf(object.Memory.fixedLength, t.Elem)
		}
		return Value{Memory: object.Memory}, true
	case "size":
		size := m.symbol()
		if object.Memory.fixedLength.valid {
			size.Amount = object.Memory.fixedLength
		}
		object.Memory.lengths = append(object.Memory.lengths, size.Amount)
		return size, true
	}
	return Value{}, false
}

func (m *machine) evaluateNew(node *sema.Expr) Value {
	if node.Op == "new()" {
		m.forgetOutside() // As in "new (model) Model".
	}
	t, length := node.Type(), Value{}
	for _, written := range node.Config {
		length = m.evaluate(written)
	}
	m.construct(node, &sema.Type{}, node.Operands)
	// A class may have an operator new of its own, as those for managed memory do.
	if node.Op == "new()" || t.Kind != sema.Pointer || t.Elem.Kind != sema.Builtin && !isPlainStruct(t.Elem) {
		return Value{}
	}
	size, _ := t.Elem.Size()
	return m.allocateOnHost(node, length.Times(size))
}

func isPlainStruct(t *sema.Type) bool {
	isOperator := func(member *sema.Entity) bool { return strings.HasPrefix(member.Name, "operator") }
	return t.Kind == sema.ClassType && !t.Entity.HasBases() && !slices.ContainsFunc(t.Entity.Members(), isOperator)
}

func (m *machine) allocateOnHost(node *sema.Expr, size Amount) Value {
	if m.run != nil {
		return Value{}
	}
	memory := m.allocate(node, Pageable)
	memory.Bytes = size
	memory.extendTo(size)
	return Value{Memory: memory}
}

func (m *machine) allocateThrough(call *sema.Expr, pointer Argument, space Space, size Argument, sized bool) {
	memory := m.allocate(call, space)
	if pointer.target == nil {
		m.forgetOutside()
	}
	m.store(pointer.target, Value{Memory: memory})
	if sized {
		memory.Bytes = size.Amount
		m.facts.Transfers = append(m.facts.Transfers, Transfer{m.site(call), pointer, size, true})
	}
	if t := pointer.Node.Uncast().Type(); sized && t.Kind == sema.Pointer && t.Elem.Kind == sema.Pointer {
		memory.addSize(Size{m.site(size.Node), size.Value, t.Elem.Elem})
	}
}

func (m *machine) access(node *sema.Expr, memory *Allocation) {
	m.touch(memory)
	if m.run == nil && memory != nil && memory.Space == Device && m.state != nil {
		m.facts.Accesses = append(m.facts.Accesses, Access{m.site(node), memory})
	}
}

func (m *machine) touch(memory *Allocation) {
	if m.run != nil && memory != nil {
		m.run.Touched[memory] = true
	}
}

func (m *machine) free(node *sema.Expr, pointer Value) {
	if m.run == nil && pointer.Memory != nil {
		m.facts.Frees = append(m.facts.Frees, Access{m.site(node), pointer.Memory})
	}
}

func (m *machine) barrier(call *sema.Expr) {
	m.steps -= len(m.branches) / 8
	for _, enclosing := range slices.Backward(m.branches) {
		if enclosing.diverges() {
			m.facts.Barriers = append(m.facts.Barriers, Barrier{m.site(call), enclosing.Site, enclosing.exits})
			return
		}
	}
}
