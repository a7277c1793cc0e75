package flow

// sample computes a value for one imagined thread, which shows whether the threads of a block can disagree on it.
type sample struct {
	at func(*thread) int64
	// varies says that threadIdx went into it, and guessed that an unknown quantity did.
	varies, guessed bool
	cost            int
}

const (
	maxSampleCost = 200
	// MaxBlockThreads is the most threads that a block can have on any GPU.
	MaxBlockThreads = 1024
)

type thread struct {
	index, block, blockDim, gridDim [3]int64
	// guess stands in for every quantity that is the same in all threads but not known.
	guess int64
}

var guesses = []int64{5, 1000}

var guessedSample = &sample{at: func(t *thread) int64 { return t.guess }, guessed: true}

func combineSamples(apply func(x, y int64) int64, a, b *sample) *sample {
	if a == nil || b == nil || a.cost+b.cost > maxSampleCost {
		return nil
	}
	at := func(t *thread) int64 { return apply(a.at(t), b.at(t)) }
	return &sample{at, a.varies || b.varies, a.guessed || b.guessed, a.cost + b.cost + 1}
}

// loadedSample imagines an array's content: equal at equal indices, and of either sign otherwise.
func loadedSample(index *sample) *sample {
	return combineSamples(func(i, _ int64) int64 { return i%3 - 1 }, index, guessedSample)
}

// coordinate returns threadIdx, blockIdx, blockDim or gridDim as the run sees it.
func (r *Run) coordinate(name string) (Value, bool) {
	grid, block := r.shape()
	fields := map[string]Value{}
	for axis, field := range axes {
		switch name {
		case "threadIdx":
			fields[field] = Value{below: block[axis].Amount, sample: &sample{at: func(t *thread) int64 { return t.index[axis] }, varies: true}}
		case "blockIdx":
			fields[field] = Value{sample: &sample{at: func(t *thread) int64 { return t.block[axis] }}}
		case "blockDim":
			fields[field] = Value{Amount: block[axis].Amount, sample: &sample{at: func(t *thread) int64 { return t.blockDim[axis] }}}
		case "gridDim":
			fields[field] = Value{Amount: grid[axis].Amount, sample: &sample{at: func(t *thread) int64 { return t.gridDim[axis] }}}
		default:
			return Value{}, false
		}
	}
	return Value{fields: fields}, true
}

func (r *Run) shape() (grid, block [3]Value) {
	if len(r.Config) < 2 {
		return grid, block
	}
	return r.Config[0].Dims(), r.Config[1].Dims()
}

// sizes fills the sides that are not known from fallback, and reports whether all were known.
func sizes(dims [3]Value, fallback [3]int64) ([3]int64, bool) {
	all := true
	for axis, side := range dims {
		if n, known := side.Constant(); known && n > 0 {
			fallback[axis] = n
		} else {
			all = false
		}
	}
	return fallback, all
}

func last(dims [3]int64) [3]int64 { return [3]int64{dims[0] - 1, dims[1] - 1, dims[2] - 1} }

// diverges reports whether a condition holds for only some threads of the run's first or last block.
func (r *Run) diverges(condition *sample, ofLoop bool) bool {
	grid, block := r.shape()
	gridDim, _ := sizes(grid, [3]int64{1, 1, 1})
	fallbacks := [][3]int64{{MaxBlockThreads, 1, 1}, {32, 32, 1}}
	// A branch on threadIdx.y shows that there are several rows. A loop that strides over them is often written for just one.
	if ofLoop {
		fallbacks = fallbacks[:1]
	}
	for _, fallback := range fallbacks {
		blockDim, _ := sizes(block, fallback)
		for _, guess := range guesses {
			for _, position := range [][3]int64{{}, last(gridDim)} {
				if splits(condition, thread{block: position, blockDim: blockDim, gridDim: gridDim, guess: guess}) {
					return true
				}
			}
		}
	}
	return false
}

func splits(condition *sample, t thread) bool {
	first, size := condition.at(&t) != 0, t.blockDim
	for n := range min(MaxBlockThreads, size[0]*size[1]*size[2]) {
		t.index = [3]int64{n % size[0], n / size[0] % size[1], n / size[0] / size[1]}
		if (condition.at(&t) != 0) != first {
			return true
		}
	}
	return false
}

// reach returns how many elements an index runs over: up to its guard, or up to the run's last thread.
func (r *Run) reach(index Value) Amount {
	if index.below.valid || r == nil || index.sample == nil || index.sample.guessed {
		return index.below
	}
	grid, block := r.shape()
	gridDim, gridKnown := sizes(grid, [3]int64{})
	blockDim, blockKnown := sizes(block, [3]int64{})
	if !gridKnown || !blockKnown || !index.sample.varies {
		return Amount{}
	}
	return number(index.sample.at(&thread{last(blockDim), last(gridDim), blockDim, gridDim, 0}) + 1).Amount
}
