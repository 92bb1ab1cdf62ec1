package cl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/opencl/builtins"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/opencl/inspect"
	"github.com/clkit-go/clkit/internal/opencl/progcache"
)

// entryFormat is part of the cache's key. Change it with the entry's layout.
const entryFormat = "3"

// compiled is a program in the driver, with one kernel object for each kernel.
type compiled struct {
	api      *driver.API
	handle   driver.Handle
	kernels  map[string]*kernel
	log      string
	fromDisk bool
}

func (c *compiled) free() {
	for _, k := range c.kernels {
		c.api.ReleaseKernel(k.handle)
	}
	c.api.ReleaseProgram(c.handle)
}

// signature is what drivers promise to tell only of a kernel built from source.
type signature struct {
	Params []Param
	Group  [3]int
}

// manifest is the first line of a cache entry, in JSON. The binary follows it.
type manifest struct {
	Kernels map[string]signature // by the driver's names for them
	Log     string
}

// includesFile matches source that depends on files which the key cannot cover.
var includesFile = regexp.MustCompile(`#\s*include\b`)

// errorInLog matches a compiler's or an assembler's error message.
var errorInLog = regexp.MustCompile(`\b(error|fatal) *:`)

// compile loads a program from the disk cache, or else builds it from source.
// Nothing that goes wrong with the cache is an error.
func (d *Device) compile(r recipe) (*compiled, error) {
	op := "build " + r.file
	if strings.ContainsRune(r.source, 0) {
		return nil, badArgument(op, "the source holds a zero byte")
	}
	defer driver.GuardSignals()()
	text, flags := r.text(), strings.TrimSpace(r.flags+" "+argumentInfoFlag)
	if d.info.Kind == Emulator || includesFile.MatchString(text) || strings.Contains(flags, "-include") {
		return d.compileSource(op, r, text, flags)
	}
	cache := progcache.Default()
	key := progcache.NewKey(entryFormat, text, flags, d.info.Platform, d.info.Vendor, d.info.Name, d.info.Version, d.info.Driver)
	entry, seenBefore := cache.Load(key)
	if code := d.loadEntry(r, entry, flags); code != nil {
		return code, nil
	}
	code, err := d.compileQuickly(op, r, text, flags)
	if err != nil {
		return nil, err
	}
	// Where a binary costs a second compilation, a program has to be wanted
	// twice to earn one. Its first entry records only that it was wanted.
	defer traceBuild("store in the cache:", r)()
	_ = cache.Store(key, code.entry((seenBefore || !compilesAgainForBinary(d.info)) && hasRoomForBinary(d.info)))
	return code, nil
}

func (c *compiled) manifest() manifest {
	m := manifest{Kernels: map[string]signature{}, Log: c.log}
	for _, k := range c.kernels {
		m.Kernels[k.symbol] = signature{k.info.Params, k.info.RequiredGroup}
	}
	return m
}

// entry returns the program as the cache keeps it.
func (c *compiled) entry(withBinary bool) []byte {
	header, err := json.Marshal(c.manifest())
	if err != nil || !withBinary {
		return header
	}
	binary, err := c.api.ProgramBinary(c.handle)
	if err != nil {
		return header
	}
	return slices.Concat(header, []byte("\n"), binary)
}

// loadEntry returns nil unless the entry holds a binary that the driver accepts.
func (d *Device) loadEntry(r recipe, entry []byte, flags string) *compiled {
	header, binary, _ := bytes.Cut(entry, []byte("\n"))
	var m manifest
	if len(binary) == 0 || json.Unmarshal(header, &m) != nil {
		return nil
	}
	defer traceBuild("load from the cache:", r)()
	handle, err := d.api.LoadProgram(d.context, d.handle, binary)
	if err != nil {
		return nil
	}
	code := d.buildKnown(handle, flags, m)
	if code != nil {
		code.fromDisk = true
	}
	return code
}

// buildKnown builds a program whose signatures are known already, and takes it
// over. It returns nil if the driver refuses.
func (d *Device) buildKnown(handle driver.Handle, flags string, m manifest) *compiled {
	code := &compiled{api: d.api, handle: handle, kernels: map[string]*kernel{}, log: m.Log}
	err := d.api.BuildProgram(handle, d.handle, flags)
	for name, known := range m.Kernels {
		if err == nil {
			err = d.addKernel(code, name, &known)
		}
	}
	if err != nil {
		code.free()
		return nil
	}
	return code
}

// compileQuickly is compileSource without the standard header, where the program
// and the driver allow that.
func (d *Device) compileQuickly(op string, r recipe, text, flags string) (*compiled, error) {
	if skip := flagToSkipHeader(d.info); skip != "" && strings.Contains(flags, builtins.Flag) {
		if code, err := d.compileSource(op, r, builtins.Declarations(text)+text, flags+" "+skip); err == nil {
			return code, nil
		}
	}
	return d.compileSource(op, r, text, flags)
}

func (d *Device) compileSource(op string, r recipe, text, flags string) (*compiled, error) {
	defer traceBuild("compile", r)()
	if !r.isExempt() {
		text = inspect.RenameKernels(text)
	}
	handle, err := d.api.CreateProgram(d.context, text)
	if err != nil {
		return nil, d.failed(op, err)
	}
	code := &compiled{api: d.api, handle: handle, kernels: map[string]*kernel{}}
	err = d.api.BuildProgram(handle, d.handle, flags)
	code.log = r.placeLog(d.api.QueryBuild(handle, d.handle).Text(driver.ProgramBuildLog))
	if err == nil {
		err = d.addKernels(code)
	}
	if err == nil {
		return code, nil
	}
	code.free()
	log := code.log
	// A log that names an error is a refusal, whichever status came with it.
	if !errorInLog.MatchString(log) {
		if status := driver.StatusOf(err); status != driver.BuildFailure && status != driver.InvalidBuildOptions {
			return nil, d.failed(op, err)
		}
		log = fmt.Sprintf("%v, with the flags %q\n%s", err, r.flags, log)
	}
	if !strings.Contains(log, r.file+":") { // no line of the source is to blame
		if code := d.compileBare(op, r, text, flags); code != nil {
			return code, nil
		}
	}
	return nil, &BuildError{File: r.file, Device: d.info.Name, Log: log}
}

func (d *Device) addKernels(code *compiled) error {
	query := d.api.QueryProgram(code.handle)
	if query.Size(driver.ProgramNumKernels) == 0 {
		return query.Err
	}
	for name := range strings.SplitSeq(query.Text(driver.ProgramKernelNames), ";") {
		if name == "" { // after a last semicolon
			continue
		}
		if err := d.addKernel(code, name, nil); err != nil {
			return err
		}
	}
	return query.Err
}

// addKernel makes a kernel object. It asks the driver for the signature unless
// that is known.
func (d *Device) addKernel(code *compiled, symbol string, known *signature) error {
	handle, err := d.api.CreateKernel(code.handle, symbol)
	if err != nil {
		return err
	}
	name := inspect.Unrenamed(symbol)
	k := &kernel{handle: handle, symbol: symbol, op: launchPrefix + name}
	code.kernels[name] = k
	group := d.api.QueryGroup(handle, d.handle)
	if known == nil {
		known = &signature{Group: group.Shape(driver.KernelCompileWorkGroupSize)}
		if known.Params, err = readParams(d.api, handle); err != nil {
			return err
		}
	}
	k.info = KernelInfo{
		Name:          name,
		Params:        known.Params,
		RequiredGroup: known.Group,
		MaxGroupSize:  lower(group.Size(driver.KernelWorkGroupSize), d.limits.largestGroup()),
		GroupMultiple: group.Size(driver.KernelPreferredMultiple),
		LocalMemory:   group.Ulong(driver.KernelLocalMemSize),
		PrivateMemory: group.Ulong(driver.KernelPrivateMemSize),
	}
	k.slots = make([]slot, len(known.Params))
	for i, param := range known.Params {
		k.slots[i] = newSlot(param)
	}
	return group.Err
}

func readParams(api *driver.API, kernel driver.Handle) ([]Param, error) {
	query := api.QueryKernel(kernel)
	params := make([]Param, query.Uint(driver.KernelNumArgs))
	for i := range params {
		arg := api.QueryArg(kernel, i)
		param := newParam(inspect.Unrenamed(arg.Text(driver.KernelArgName)), arg.Text(driver.KernelArgTypeName),
			arg.Uint(driver.KernelArgAddressQualifier), arg.Uint(driver.KernelArgAccessQualifier))
		if arg.Err == nil {
			params[i] = param
		} else if driver.StatusOf(arg.Err) != driver.ArgInfoNotAvailable {
			return nil, arg.Err
		}
	}
	return params, query.Err
}
