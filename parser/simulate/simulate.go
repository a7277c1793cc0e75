// Package simulate runs kernels without a GPU, to find what only a kernel gets wrong and what its accesses cost.
//
// Host code is run first, for the sizes and arguments of each launch. The kernel's typed tree is then run for all the threads of a
// block at once, with real numbers for indices and unknown values for data. So whatever is found has a thread as its witness.
// Code under a condition that is not known runs in doubt, and nothing is concluded from what is not modelled.
package simulate

import (
	"context"
	"maps"
	"slices"
	"sync"

	"cudalens/parser/body"
	"cudalens/parser/preproc"
	"cudalens/parser/sema"
	"cudalens/parser/summary"
)

// MaxLaunches is how many launches of one kernel are run, when they differ.
const MaxLaunches = 4

var launchWords = []preproc.Sym{
	preproc.LaunchOpen, preproc.Intern("cudaLaunchKernel"), preproc.Intern("cudaLaunchKernelEx"), preproc.Intern("cudaLaunchCooperativeKernel"),
}

// Plan is the kernels that a file defines or launches. Their launches are found, and they are run, on demand.
// It is safe for concurrent use.
type Plan struct {
	// Names has each name once, for all its overloads.
	Names []string
	// AwaitsScan says that launches in other files cannot be found yet.
	AwaitsScan bool

	file     *sema.File
	mentions *mentions
	defined  map[string][]*sema.Entity

	// mutex guards the rest, and the kernels' reports.
	mutex     sync.Mutex
	world     *world
	kernels   map[string][]*Kernel
	elsewhere func() []*Launch
}

// Kernel is one definition, with the launches of all its instances. With none found, it has one of which nothing is known.
type Kernel struct {
	*sema.Entity
	Launches []*Launch
	// Host has the functions of the file that were run to find them.
	Host []*body.Function

	plan   *Plan
	report *Report
}

// Report is what running a kernel showed. Sites may lie in other files.
type Report struct {
	Races     []*Race
	Overruns  []*Overrun
	Overflows []*Overflow
	Masks     []*MaskFault
	Costs     []*Cost
	// Read has the functions that were run.
	Read []*body.Function
}

// Add takes in the faults of another report.
func (r *Report) Add(other *Report) {
	r.Races, r.Overruns = append(r.Races, other.Races...), append(r.Overruns, other.Overruns...)
	r.Overflows, r.Masks = append(r.Overflows, other.Overflows...), append(r.Masks, other.Masks...)
}

// Of lists a file's kernels, once for each File.
func Of(file *sema.File) *Plan {
	type key struct{ awaitsScan bool }
	awaitsScan := file.Snapshot.IsOpen(file.Path) && !file.Snapshot.IsScanned(file.Path)
	return sema.Derived(file, key{awaitsScan}, func() *Plan {
		p := &Plan{AwaitsScan: awaitsScan, file: file, defined: map[string][]*sema.Entity{}, mentions: &mentions{}}
		if !file.Unit.CUDA {
			return p
		}
		p.mentions = mentionsIn(file)
		for _, function := range file.Functions() {
			if function.Flags.Has(summary.Global) {
				p.defined[function.Name] = append(p.defined[function.Name], function)
			}
		}
		p.Names = slices.AppendSeq(slices.Clone(p.mentions.launched), maps.Keys(p.defined))
		slices.Sort(p.Names)
		p.Names = slices.Compact(p.Names)
		return p
	})
}

// Users returns the host functions from which a kernel of some name may be launched.
func (p *Plan) Users(name string) []*sema.Entity { return p.mentions.reaching(preproc.Intern(name)) }

// begin takes the lock for a task. What a cancelled one leaves half done is forgotten at its end.
func (p *Plan) begin(ctx context.Context) (end func()) {
	p.mutex.Lock()
	if p.world == nil {
		w := newWorld(p.file)
		launchers := w.addLeads(p.mentions, launchWords...)
		p.world, p.kernels = w, map[string][]*Kernel{}
		p.elsewhere = sync.OnceValue(func() []*Launch {
			return w.launchesElsewhere(slices.Concat(slices.Concat(slices.Collect(maps.Values(p.defined))...), launchers))
		})
	}
	p.world.ctx = ctx
	return func() {
		if ctx.Err() != nil {
			p.world = nil
		}
		p.mutex.Unlock()
	}
}

// Kernels finds the launches of the kernels of one name: in the file and, if that leaves their sizes open, in those that use it.
func (p *Plan) Kernels(ctx context.Context, name string) []*Kernel {
	defer p.begin(ctx)()
	if known, found := p.kernels[name]; found {
		return known
	}
	var kernels []*Kernel
	var read []*body.Function
	for _, function := range p.defined[name] {
		kernels = append(kernels, &Kernel{Entity: function, plan: p})
	}
	for _, run := range p.world.launchesFrom(p.Users(name)) {
		kernels, read = p.withLaunches(kernels, name, run.launches), append(read, run.read...)
	}
	isOpen := func(k *Kernel) bool { return !k.IsSized() && k.Location().Path == p.file.Path }
	if !p.mentions.isProgram() && slices.ContainsFunc(kernels, isOpen) {
		kernels = p.withLaunches(kernels, name, p.elsewhere())
	}
	for _, kernel := range kernels {
		kernel.Host = read
		if len(kernel.Launches) == 0 {
			kernel.Launches = []*Launch{{Kernel: kernel.Entity, DynamicShared: -1}}
		}
	}
	p.kernels[name] = kernels
	return kernels
}

func (p *Plan) withLaunches(kernels []*Kernel, name string, launches []*Launch) []*Kernel {
	for _, launch := range launches {
		if launch.Kernel.Name != name {
			continue
		}
		at := slices.IndexFunc(kernels, func(k *Kernel) bool { return k.Location() == launch.Kernel.Location() })
		if at < 0 {
			at, kernels = len(kernels), append(kernels, &Kernel{Entity: launch.Kernel, plan: p})
		}
		kernels[at].Launches = append(kernels[at].Launches, launch)
	}
	return kernels
}

// Costs runs the kernels of some names for the costs of their accesses.
func (p *Plan) Costs(ctx context.Context, names ...string) (costs []*Cost) {
	for _, name := range names {
		for _, kernel := range p.Kernels(ctx, name) {
			costs = append(costs, kernel.Run(ctx).Costs...)
		}
	}
	return costs
}

// IsSized reports whether the grid and the block of some launch are known.
func (k *Kernel) IsSized() bool {
	return slices.ContainsFunc(k.Launches, func(l *Launch) bool { return l.Grid.Count() > 0 && l.Block.Count() > 0 })
}

// Run executes the kernel's most telling launches, once.
func (k *Kernel) Run(ctx context.Context) *Report {
	defer k.plan.begin(ctx)()
	if k.report != nil {
		return k.report
	}
	w := k.plan.world
	// A file of many kernels gives each a smaller share, rather than the last ones none.
	w.read, w.steps = nil, min(MaxKernelSteps, MaxFileSteps/len(k.plan.Names))
	var all findings
	for _, launch := range mostTelling(k.Launches) {
		if w.steps > 0 {
			w.examine(launch, &all)
		}
	}
	for _, race := range all.races.list[:min(len(all.races.list), mostRepairs)] {
		w.steps = MaxBlockSteps
		race.Repair = w.repair(race)
	}
	report := &Report{all.races.list, all.overruns.list, all.overflows.list, all.masks.list, all.costs.list, w.read}
	if ctx.Err() == nil {
		k.report = report
	}
	return report
}

func newWorld(file *sema.File) *world {
	return &world{
		file: file, hostSteps: maxFileHostSteps, tokens: MaxTypedTokens, leads: map[string]bool{}, hosts: map[*sema.Entity][]*host{},
		shapes: map[*sema.Type]*shape{}, variables: map[variableIn]variableFacts{}, effects: map[*body.Stmt]*effects{},
		typed: map[variableIn]*body.Function{}, libraries: map[*sema.Entity]bool{}, updates: map[*sema.Expr]bool{},
		offsets: map[fieldIn]int64{}, linked: map[*sema.Entity]*sema.Entity{}, named: map[string]*sema.Entity{},
		waiting: map[*sema.Entity]bool{}, ordering: map[string]bool{},
	}
}

// mostTelling prefers launches whose block is known, and then takes them from both ends, where sizes tend to be smallest and largest.
func mostTelling(launches []*Launch) (chosen []*Launch) {
	isVague := func(l *Launch) bool { return l.Block.Count() == 0 }
	if sized := slices.DeleteFunc(slices.Clone(launches), isVague); len(sized) > 0 {
		launches = sized
	}
	for len(launches) > 0 && len(chosen) < MaxLaunches {
		if len(chosen)%2 == 0 {
			chosen, launches = append(chosen, launches[0]), launches[1:]
		} else {
			chosen, launches = append(chosen, launches[len(launches)-1]), launches[:len(launches)-1]
		}
	}
	return chosen
}
