package sema

// begin starts a query. Use it as "defer f.begin().end()".
func (f *File) begin() *File {
	f.mu.Lock()
	f.steps, f.depth = f.budget, 0
	return f
}

func (f *File) end() {
	defer f.mu.Unlock()
	if f.spent() {
		f.budget = max(f.budget/2, minSteps)
	}
	for _, forget := range f.undo {
		forget()
	}
	f.undo = nil
}

func (f *File) spent() bool { return f.steps <= 0 }

// discount is for one item of a long list that is worked through once, which should not exhaust the query that happens
// to come first. Use it as "defer f.discount()()". An item that is itself costly is still charged.
func (f *File) discount() (settle func()) {
	const free = 100
	before := f.steps
	return func() {
		if !f.spent() {
			f.steps = min(before, f.steps+free)
		}
	}
}

// descend charges one step and reports whether work may go one level deeper. If so, ascend must follow.
func (f *File) descend() bool {
	if f.steps--; f.spent() || f.depth >= MaxDepth {
		return false
	}
	f.depth++
	return true
}

func (f *File) ascend() { f.depth-- }

// provisional arranges for a memoised result to be forgotten if it was cut short by the budget.
func (f *File) provisional(forget func()) {
	if f.spent() {
		f.undo = append(f.undo, forget)
	}
}

// memoized computes a value once. A computation that needs its own result gets the fallback.
func memoized[K comparable, V any](f *File, memo map[K]V, key K, fallback V, compute func() V) V {
	if value, known := memo[key]; known {
		return value
	}
	if !f.descend() {
		return fallback
	}
	defer f.ascend()
	memo[key] = fallback
	value := compute()
	memo[key] = value
	f.provisional(func() { delete(memo, key) })
	return value
}

// lazy is a field that is computed once, like an entry of memoized.
type lazy[V any] struct {
	value V
	known bool
}

func (l *lazy[V]) get(f *File, fallback V, compute func() V) V {
	if l.known {
		return l.value
	}
	if !f.descend() {
		return fallback
	}
	defer f.ascend()
	l.value, l.known = fallback, true
	l.value = compute()
	f.provisional(func() { l.known = false })
	return l.value
}
