package simulate

import (
	"math/bits"

	"cudalens/parser/body"
	"cudalens/parser/sema"
)

const (
	wordSize   = 4
	warpLevels = 6
	// Races are sought in the first bytes of a large object, and in as much memory as any block can have.
	widestAccess = 64
	mostShared   = 256 << 10
	// One missing barrier can put every line of a long helper in a race.
	mostRacesInAnArray = 6
)

// event is one access by all the active threads.
type event struct {
	expr  *sema.Expr
	frame *frame
	mode  Mode
	doubt *doubt
	// A write has what it stored, where, and by which threads.
	stored, address value
	writers         threads
	size            int64
	// isExample says that the address depends on data, as in bins[key], and that one possibility was taken.
	isExample  bool
	dataTraits traits
}

// mark is one thread's part in an event.
type mark struct {
	event  int32
	thread int16
	// bytes are those of the word that it touched.
	bytes uint8
	// repeated says that another statement wrote the same value, perhaps in the thread that now reads it.
	repeated bool
}

// word remembers enough of the accesses to four bytes to find a race, if there is one: the last write, and two threads for
// each kind of access that may be repeated harmlessly.
type word struct {
	write mark
	reads [2]mark
	// loose are atomics, and writes at an index that is only an example.
	loose [2]mark
}

// history orders the events of a block. An event's time is its position, from 1.
type history struct {
	events []event
	// since is the first event after the last barrier.
	since int32
	// knownSince is the first after which nothing has written shared memory unseen.
	knownSince int32
	// met is the same for each thread's last meeting with the lanes around it, in an aligned group of 1, 2, 4, 8, 16 and 32.
	met [MaxThreads][warpLevels]int32
	// blind says that something which is not modelled has run since the last barrier.
	blind bool
	// fenced says that a fence has run since then, and signallers are the threads that have made an atomic or volatile access.
	// With a fence, one of them can hand data over to another.
	fenced     bool
	signallers threads
}

func (m *machine) isConverged() bool {
	here := m.active
	here.add(&m.block.exited)
	return here == firstThreads(m.size)
}

func (m *machine) barrier() {
	m.forgetAccesses()
	// With threads elsewhere, they may meet these at another barrier, and nothing is known of the order.
	m.block.blind = !m.isConverged()
	m.block.fenced, m.block.signallers = false, threads{}
	if m.block.blind {
		m.forgetShared()
	}
}

// fence makes no thread wait, so on its own it orders nothing.
func (m *machine) fence() {
	m.block.fenced, m.block.ordersBlocks = true, true
	if m.block.signallers.count() > 1 {
		m.unmodelled()
	}
}

// signal notes an atomic or volatile access. In the condition of a loop, it is a way to wait for another thread.
func (m *machine) signal(e *sema.Expr) {
	if m.block == nil || e == nil {
		return
	}
	m.block.signallers.add(&m.active)
	waits := m.frame.tree != nil && m.frame.tree.StmtOf(e).Is(body.For, body.Do)
	if waits || m.block.fenced && m.block.signallers.count() > 1 {
		m.unmodelled()
	}
}

func (m *machine) forgetAccesses() {
	if m.block != nil {
		m.block.since, m.block.Cooperates = int32(len(m.block.events)), true
		m.block.open = nil
	}
}

// unmodelled notes something that may order accesses in a way that is not followed. No race is reported until the next barrier.
func (m *machine) unmodelled() {
	if m.block != nil {
		m.forgetAccesses()
		m.forgetShared()
		m.block.blind, m.block.ordersBlocks = true, true
	}
}

// isUnordered reports whether nothing keeps an earlier access and one by another thread, in the newest event, apart.
func (h *history) isUnordered(earlier, now mark) bool {
	if earlier.event < h.since || earlier.thread == now.thread || earlier.bytes&now.bytes == 0 {
		return false
	}
	if level := bits.Len16(uint16(earlier.thread ^ now.thread)); level < warpLevels && h.met[now.thread][level] > earlier.event {
		return false
	}
	first, second := &h.events[earlier.event], &h.events[now.event]
	if first.isExample || second.isExample {
		// Two indices that both come from data may differ by design, as in a scatter.
		address := first.dataTraits | second.dataTraits
		isKeptOut := first.doubt.keepsOut(int(earlier.thread), address) || second.doubt.keepsOut(int(now.thread), address)
		if first.isExample && second.isExample || isKeptOut {
			return false
		}
	}
	return canBothRun(first.doubt, second.doubt)
}

// conflict returns the access in a word that a new one races with.
func (h *history) conflict(w *word, now *mark) (mark, bool) {
	mode := h.events[now.event].mode
	if h.isUnordered(w.write, *now) {
		switch {
		case mode == Read && (w.write.repeated || h.wroteToo(w.write, int(now.thread))):
		case mode == Write && h.mayWriteTheSame(w.write, *now):
			now.repeated = w.write.repeated || w.write.event != now.event
		default:
			return w.write, true
		}
	}
	for _, read := range w.reads {
		if mode != Read && h.isUnordered(read, *now) {
			return read, true
		}
	}
	for _, loose := range w.loose {
		if h.isUnordered(loose, *now) && (mode != Atomic || h.events[loose.event].mode != Atomic) {
			return loose, true
		}
	}
	return mark{}, false
}

// wroteToo excuses a thread that reads back what it wrote, while others write the same, as in "first = in[0]; x = first;".
func (h *history) wroteToo(write mark, thread int) bool {
	e := &h.events[write.event]
	return e.writers.has(thread) && e.address.at(thread) == e.address.at(int(write.thread))
}

// mayWriteTheSame excuses threads that store one value. In one statement they are taken to, unless their values are seen to differ.
func (h *history) mayWriteTheSame(a, b mark) bool {
	first, second := &h.events[a.event], &h.events[b.event]
	x, y := first.stored, second.stored
	if x.isComparableTo(y) {
		return x.at(int(a.thread)) == y.at(int(b.thread))
	}
	return first.expr == second.expr
}

func (h *history) remember(w *word, now mark) {
	pair := &w.loose
	switch e := &h.events[now.event]; {
	case e.mode == Read:
		pair = &w.reads
	case e.mode == Write && !e.isExample:
		w.write = now
		return
	}
	if pair[0].event < h.since || pair[0].thread == now.thread {
		pair[0] = now
	} else {
		pair[1] = now
	}
}

// checkRaces adds an access to the history, and reports whether that has all of it, at the true address.
func (m *machine) checkRaces(e *sema.Expr, at operand, mode Mode, stored value) (recorded bool) {
	b, target := m.block, at.memory
	b.sharedSites[e] = true
	isExample := at.example != nil
	address, isKnown := at.exemplified()
	if b.blind || b.first != nil || !isKnown || isExample && b.refusesExample || address.traits&guessed != 0 {
		return false
	}
	m.spendOnLanes(3)
	b.events = append(b.events, event{e, m.frame, mode, m.innermostDoubt(), stored, address, m.active, at.shape.size, isExample, at.traits})
	now := mark{event: int32(len(b.events) - 1)}
	size, limit := min(at.shape.size, widestAccess), int64(mostShared)
	if target.size > 0 && at.shape.assumed == target.shape.assumed {
		limit = min(limit, target.size)
	}
	for thread := range m.active.all() {
		start := address.at(thread)
		if start < 0 || start > limit-size {
			continue
		}
		if needed := int((start + size + wordSize - 1) / wordSize); needed > len(target.words) {
			target.words = append(target.words, make([]word, needed-len(target.words))...)
		}
		for offset := start; offset < start+size; offset += wordSize - offset%wordSize {
			now.thread, now.repeated = int16(thread), false
			now.bytes = uint8(1<<min(wordSize, start+size-offset)-1) << (offset % wordSize) & (1<<wordSize - 1)
			w := &target.words[offset/wordSize]
			if earlier, races := b.conflict(w, &now); races {
				b.addRace(earlier, now, at, start)
			}
			b.remember(w, now)
		}
	}
	return !isExample && size == at.shape.size && !at.shape.assumed
}

func (b *block) addRace(earlier, now mark, at operand, offset int64) {
	second := &b.events[now.event]
	if b.races.has(second.expr) || at.memory.races == mostRacesInAnArray {
		return
	}
	at.memory.races++
	first := &b.events[earlier.event]
	b.races.add(second.expr, &Race{
		Access:  Access{b.witness(siteIn(second.frame, second.expr), int(now.thread)), second.mode},
		Earlier: Access{b.witness(siteIn(first.frame, first.expr), int(earlier.thread)), first.mode},
		Space:   Shared, Element: at.memory.describe(offset, at.shape.size),
		ForSomeData: first.isExample || second.isExample || first.doubt != nil || second.doubt != nil,
	})
}
