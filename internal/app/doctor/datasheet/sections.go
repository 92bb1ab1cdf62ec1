package datasheet

import (
	"fmt"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// The extensions through which drivers tell more than OpenCL asks of them.
const (
	nvidiaQueries = "cl_nv_device_attribute_query"
	amdQueries    = "cl_amd_device_attribute_query"
	intelQueries  = "cl_intel_required_subgroup_size"
	busQuery      = "cl_khr_pci_bus_info"
)

func (s *sheet) identity() {
	s.section = "Identity"
	s.add("vendor", "vendor", text(s.info.Vendor), "")
	s.add("version", "version", text(s.info.Version), "")
	s.add("language", "language", ask(s, (*driver.Query).Text, driver.DeviceLanguageVersion, text), "")
	s.add("driver", "driver", text(s.info.Driver), "")
	s.add("pci", "PCI place", s.busPlace(), "domain:bus:device.function, as lspci -D shows it")
	if s.info.HasExtension(nvidiaQueries) {
		major, minor := s.count(driver.DeviceCapabilityMajorNV), s.count(driver.DeviceCapabilityMinorNV)
		s.add("compute_capability", "compute capability", text(major.text+"."+minor.text), "the generation of the chip, in CUDA's numbering")
	}
}

func (s *sheet) busPlace() reading {
	q := s.api.QueryDevice(s.handle)
	var domain, bus, device, function int
	switch {
	case s.info.HasExtension(busQuery):
		place := q.Uints(driver.DevicePCIBusInfo)
		if len(place) < 4 {
			return reading{}
		}
		domain, bus, device, function = int(place[0]), int(place[1]), int(place[2]), int(place[3])
	case s.info.HasExtension(nvidiaQueries):
		slot := q.Uint(driver.DevicePCISlotNV)
		bus, device, function = q.Uint(driver.DevicePCIBusNV), slot>>3, slot&7
		domain = s.api.QueryDevice(s.handle).Uint(driver.DevicePCIDomainNV) // 0 from older drivers
	case s.info.HasExtension(amdQueries):
		// The first word is 1 for PCI Express, and the last three bytes are the place.
		place := q.Uints(driver.DeviceTopologyAMD)
		if len(place) < 6 || place[0] != 1 {
			return reading{}
		}
		bus, device, function = int(place[5]>>8&0xFF), int(place[5]>>16&0xFF), int(place[5]>>24)
	default:
		return reading{}
	}
	if q.Err != nil {
		return reading{}
	}
	return text(fmt.Sprintf("%04x:%02x:%02x.%d", domain, bus, device, function))
}

func (s *sheet) compute() {
	const lockstep = "work-items that run in step; if they branch apart, they all wait for both sides"
	s.section = "Compute"
	s.add("compute_units", "compute units", number(s.info.ComputeUnits),
		"each runs whole work-groups: a GPU's multiprocessor or a CPU's thread. Launch more groups than this")
	s.add("clock_mhz", "clock", in("MHz")(s.info.ClockMHz), "")
	switch {
	case s.info.HasExtension(nvidiaQueries):
		s.add("warp_size", "warp", s.count(driver.DeviceWarpSizeNV), lockstep)
		s.add("registers_per_group", "registers", s.count(driver.DeviceRegistersPerBlockNV), "of 32 bits, for one work-group's private variables")
	case s.info.HasExtension(amdQueries):
		s.add("warp_size", "wavefront", s.count(driver.DeviceWavefrontWidthAMD), lockstep)
		s.add("simd_per_unit", "SIMD units", s.count(driver.DeviceSIMDPerUnitAMD), "in a compute unit; each runs one wavefront at a time")
	case s.info.HasExtension(intelQueries):
		s.add("sub_group_sizes", "sub-group sizes", ask(s, (*driver.Query).Sizes, driver.DeviceSubGroupSizesIntel,
			func(sizes []int) reading { return joined(", ", sizes...) }), lockstep)
	}
	s.add("float_vector_width", "floats in a vector", s.count(driver.DeviceNativeFloatWidth),
		"what one instruction of one work-item handles. Above 1, types such as float8 pay")
}

func (s *sheet) groups() {
	s.section = "Work-groups"
	s.add("max_group_size", "largest group", in("work-items")(s.info.MaxGroupSize),
		"they share local memory and barriers. A kernel that needs many registers may get fewer")
	s.add("max_group_shape", "longest sides", joined(" × ", s.info.MaxGroupShape[:]...), "each on its own: their product must still fit")
	s.add("group_multiple", "best multiple", ask(s, (*driver.Query).Size, driver.DevicePreferredGroupMultiple, in("work-items")),
		"a group of another size leaves lanes idle")
	s.add("max_argument_bytes", "arguments", bytes(s.info.MaxArguments), "all of one kernel's together; a buffer counts as a pointer")
}

func (s *sheet) memory() {
	s.section = "Memory"
	s.add("global_memory_bytes", "global", bytes(s.info.GlobalMemory), "where buffers live: large, slow, and seen by every work-item")
	s.add("max_buffer_bytes", "largest buffer", bytes(s.info.MaxBuffer), "a larger array has to be cut into parts")
	s.add("unified_memory", "shared with the host", yesNo(s.info.UnifiedMemory), "if not, data crosses a bus, which often takes longer than the kernel")
	s.add("cache_kind", "cache", ask(s, (*driver.Query).Uint, driver.DeviceCacheType, named("none", "for reads", "for reads and writes")), "in front of global memory")
	s.add("cache_bytes", "cache size", ask(s, (*driver.Query).Ulong, driver.DeviceCacheSize, bytes), "drivers differ in which level they report")
	s.add("cache_line_bytes", "cache line", ask(s, (*driver.Query).Uint, driver.DeviceCacheLineSize, in("bytes")),
		"memory moves in pieces, so neighbours should read neighbouring addresses")
	s.add("local_memory_bytes", "local", bytes(s.info.LocalMemory), "a work-group's scratch space (CUDA's shared memory)")
	s.add("local_memory_kind", "local memory is", ask(s, (*driver.Query).Uint, driver.DeviceLocalMemType, named("absent", "on the chip", "ordinary memory")),
		"copying a tile into it pays only if it is on the chip")
	if s.info.HasExtension(amdQueries) {
		s.add("local_memory_banks", "banks", s.count(driver.DeviceLocalMemBanksAMD), "work-items that hit one bank of local memory take turns")
	}
	s.add("constant_memory_bytes", "constant", bytes(s.info.ConstantMemory), "read-only, and fastest when all work-items read the same place")
	s.add("max_constant_arguments", "constant arguments", s.count(driver.DeviceMaxConstantArgs), "the most that one kernel takes")
	s.add("alignment_bytes", "alignment", bytes(s.info.Alignment), "a part of a buffer must start at a multiple of this")
	s.add("address_bits", "addresses", ask(s, (*driver.Query).Uint, driver.DeviceAddressBits, in("bits")), "")
	s.add("little_endian", "little-endian", s.flag(driver.DeviceEndianLittle), "")
	s.add("error_correction", "error correction", s.flag(driver.DeviceErrorCorrection), "")
}

func (s *sheet) numbers() {
	s.section = "Numbers"
	s.add("float64", "double", yesNo(s.info.Float64), "64-bit floats; on most GPUs far slower than float")
	s.add("float16", "half arithmetic", yesNo(s.info.HasExtension("cl_khr_fp16")), "every device can load and store halves, with vload_half")
	s.add("fma", "fused multiply-add", s.bit(driver.DeviceSingleFPConfig, driver.FloatFMA), "a × b + c with one rounding")
	s.add("denormals", "denormal floats", s.bit(driver.DeviceSingleFPConfig, driver.FloatDenormals), "if not, floats under 1.2e-38 become 0")
	s.add("atomics64", "64-bit atomics", yesNo(s.info.HasExtension("cl_khr_int64_base_atomics")), "every device has them for 32-bit integers")
}

func (s *sheet) images() {
	s.section = "Images"
	s.add("images", "supported", yesNo(s.info.Images), "memory read through a sampler, which handles edges and interpolates (CUDA's textures)")
	if !s.info.Images {
		return
	}
	q := s.api.QueryDevice(s.handle)
	s.add("max_image_2d", "largest in 2-D", joined(" × ", s.info.MaxImageSize[:]...), "")
	if size := joined(" × ", q.Size(driver.DeviceImage3DMaxWidth), q.Size(driver.DeviceImage3DMaxHeight), q.Size(driver.DeviceImage3DMaxDepth)); q.Err == nil {
		s.add("max_image_3d", "largest in 3-D", size, "")
	}
	s.add("max_image_buffer", "longest over a buffer", ask(s, (*driver.Query).Size, driver.DeviceImageMaxBufferSize, in("pixels")), "")
	s.add("max_image_array", "longest array", ask(s, (*driver.Query).Size, driver.DeviceImageMaxArraySize, in("images")), "")
	s.add("max_read_images", "read by a kernel", s.count(driver.DeviceMaxReadImageArgs), "")
	s.add("max_write_images", "written by a kernel", s.count(driver.DeviceMaxWriteImageArgs), "")
	s.add("max_samplers", "samplers in a kernel", s.count(driver.DeviceMaxSamplers), "")
}

func (s *sheet) queues() {
	s.section = "Queues"
	s.add("timer_resolution_ns", "timer's tick", ask(s, (*driver.Query).Size, driver.DeviceTimerResolution, in("ns")), "time only what lasts many ticks")
	s.add("out_of_order", "out-of-order queues", s.bit(driver.DeviceQueueProperties, driver.QueueOutOfOrder), "clkit overlaps work with several queues instead")
	if s.info.HasExtension(nvidiaQueries) {
		s.add("copy_engines", "copy engines", s.count(driver.DeviceCopyEnginesNV), "transfers that can run beside a kernel")
		s.add("watchdog", "watchdog", s.flag(driver.DeviceKernelTimeoutNV), "if so, a kernel that runs for seconds is killed, to free the display")
	}
	s.add("printf_buffer_bytes", "printf buffer", ask(s, (*driver.Query).Size, driver.DevicePrintfBufferSize, bytes), "what a launch prints beyond this is lost")
}
