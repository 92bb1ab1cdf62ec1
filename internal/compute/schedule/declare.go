package schedule

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// A Setting is a number that shapes a kernel. It is declared once, beside the code that
// reads it, and the tuner and the manual's reference follow from that.
type Setting struct {
	Name, Help string
	Default    int
	// Varies says in words what the default is, if it depends on the device or the work.
	// Such a setting is read with [Settings.GetOr].
	Varies     string
	Min, Max   int  // values are brought into this range; a Max of 0 is no limit
	PowerOfTwo bool // values are rounded down to one; Min and Max are such themselves

	// GPU and CPU are the values that the tuner tries under each schedule, the most promising
	// first. Each must be right for every size and type, and none may trade accuracy.
	GPU, CPU []int
	Only     string // if set, it affects only the tuner's cases whose names begin with this
}

// Get returns the setting's value.
func (s Settings) Get(setting *Setting) int { return s.GetOr(setting, setting.Default) }

// GetOr is Get for a setting whose default varies.
func (s Settings) GetOr(setting *Setting, fallback int) int {
	value := min(max(s.number(setting.Name, fallback), setting.Min), cmp.Or(setting.Max, math.MaxInt))
	if setting.PowerOfTwo {
		return 1 << (bits.Len(uint(max(value, 1))) - 1)
	}
	return value
}

// On reports whether a setting that is a switch is other than 0.
func (s Settings) On(setting *Setting) bool { return s.Get(setting) != 0 }

// An Operation is a family of kernels whose settings belong together.
type Operation struct {
	Name, Help string
	// Turn is the operation's place in a search, from 1, and Weight its share of the time.
	// Both are 0 for one that is not tuned.
	Turn, Weight int
	Kernels      []string // patterns for its files, from the module's root

	Settings []*Setting // as they were declared: those that matter most to a search first
}

// registered holds the operations of the packages that are linked into the program.
var registered []*Operation

// Register adds an operation. It is for a package's variables, as is [Operation.Declare].
func Register(op Operation) *Operation {
	registered = append(registered, &op)
	return &op
}

// Declare adds a setting to the operation.
func (op *Operation) Declare(s Setting) *Setting {
	op.Settings = append(op.Settings, &s)
	return &s
}

// All returns every operation: those that are not tuned by name, and then the others in their turns.
func All() (all []Operation) {
	for _, op := range registered {
		all = append(all, *op)
	}
	slices.SortFunc(all, func(a, b Operation) int { return cmp.Or(a.Turn-b.Turn, strings.Compare(a.Name, b.Name)) })
	return all
}

// Tunable returns the operations that a search takes, in their turns.
func Tunable() []Operation {
	return slices.DeleteFunc(All(), func(op Operation) bool { return op.Turn == 0 })
}

// Find returns the tunable operation of that name.
func Find(name string) (Operation, bool) {
	i := slices.IndexFunc(registered, func(op *Operation) bool { return op.Name == name && op.Turn > 0 })
	if i < 0 {
		return Operation{}, false
	}
	return *registered[i], true
}

// A Parameter is a setting that a search may change under one schedule. Stored winners
// hold no other names or values than those of parameters.
type Parameter struct {
	*Setting
	Values []int
}

// Parameters returns those of a schedule.
func (op Operation) Parameters(kind Kind) (parameters []Parameter) {
	for _, s := range op.Settings {
		values := s.GPU
		if kind == CPU {
			values = s.CPU
		}
		if values != nil {
			parameters = append(parameters, Parameter{s, values})
		}
	}
	return parameters
}

// Default, as a parameter's value, leaves the choice to the kernel's launcher.
const Default = -1

// Change returns a candidate that is from with one value replaced. Candidates
// are spelled one way, in the order of declaration, so equal ones are equal strings.
func (op Operation) Change(kind Kind, from Settings, name string, to int) Settings {
	var entries []string
	for _, p := range op.Parameters(kind) {
		value := from.number(p.Name, Default)
		if p.Name == name {
			value = to
		}
		if slices.Contains(p.Values, value) {
			entries = append(entries, p.Name+"="+strconv.Itoa(value))
		}
	}
	return Settings(strings.Join(entries, ","))
}

// isCandidate reports whether a search could have chosen the settings.
func (op Operation) isCandidate(kind Kind, settings Settings) bool {
	return (kind == GPU || kind == CPU) && op.Change(kind, settings, "", Default) == settings
}
