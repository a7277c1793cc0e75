package simulate

// Indices and counts often pass through shared memory, as in "if (t == 0) count = n;". The history that finds races also says which
// write a word last had, so a load can give the number that was stored.

// forgetShared notes that any shared memory may have been written unseen.
func (m *machine) forgetShared() {
	if m.block != nil {
		m.block.knownSince = int32(len(m.block.events))
	}
}

// content returns the integers that a load from shared memory gives. They are an example if one of those that were stored is.
func (m *machine) content(at operand) (result value, known bool) {
	isExact := at.kind == integer && at.traits&guessed == 0
	if m.block == nil || m.block.Block.Count() == 0 || at.memory.isLost || at.shape.class != integerClass || !isExact {
		return value{}, false
	}
	result = value{kind: integer, width: at.shape.width}
	isExample, first := false, m.active.first()
	for thread := range m.active.all() {
		write, writer := m.lastWrite(at, thread)
		if write == nil {
			return value{}, false
		}
		stored, _ := write.stored.exemplified()
		if !stored.isNumber() {
			return value{}, false
		}
		isExample, result.traits = isExample || write.stored.kind != integer, result.traits|stored.traits&guessed
		n := result.width.wrap(stored.at(writer))
		switch {
		case thread == first:
			result.number = n
		case result.lanes == nil && n != result.number:
			result = m.perThread(result.width, func(int) int64 { return result.number }).dependingOn(result)
		}
		if result.lanes != nil {
			result.lanes[thread] = n
		}
		if at.lanes == nil {
			break
		}
	}
	if isExample {
		return m.data(at).withExample(result), true
	}
	return result, true
}

// lastWrite returns the event that is sure to have filled a thread's element, and the thread that wrote. It may be nil.
func (m *machine) lastWrite(at operand, thread int) (write *event, writer int) {
	target, start := at.memory, at.at(thread)
	lastWord := (start + at.shape.size - 1) / wordSize
	if start < 0 || lastWord >= int64(len(target.words)) {
		return nil, 0
	}
	newest := target.words[start/wordSize].write
	isStale := newest.event < max(1, target.knownSince, m.block.knownSince)
	if isStale || target.words[lastWord].write.event != newest.event {
		return nil, 0
	}
	write, writer = &m.block.events[newest.event], int(newest.thread)
	isSameElement := write.size == at.shape.size && write.address.at(writer) == start
	hasRun := m.innermostDoubt().liesWithin(write.doubt) && write.doubt.conditions()&varies == 0
	if !isSameElement || !hasRun {
		return nil, 0
	}
	return write, writer
}

// tickets is what "atomicAdd(&count, 1)" on shared memory returns. In the example, the last thread comes first.
func (m *machine) tickets(counter operand, step value) value {
	start, known := m.content(counter)
	next, isUniform := start.constant()
	if !known || !isUniform || !step.isNumber() || counter.lanes != nil {
		return mystery
	}
	example := value{kind: integer, width: start.width, lanes: m.newLanes()}
	for thread := m.size - 1; thread >= 0; thread-- {
		example.lanes[thread] = next
		next += step.at(thread) * bit(m.active.has(thread))
	}
	return value{kind: unknown, traits: fromData | varies | mixed}.withExample(example.dependingOn(start).dependingOn(step))
}
