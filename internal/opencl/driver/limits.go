package driver

// Listed returns the device that has an index in package cl's list. That package
// sets it, so that the commands can ask what cl's own API has no need to tell.
var Listed func(index int) (api *API, device Handle, ok bool)

// The properties that are only shown to people.
const (
	DeviceAddressBits            Property = 0x100D
	DeviceMaxReadImageArgs       Property = 0x100E
	DeviceMaxWriteImageArgs      Property = 0x100F
	DeviceImage3DMaxWidth        Property = 0x1013
	DeviceImage3DMaxHeight       Property = 0x1014
	DeviceImage3DMaxDepth        Property = 0x1015
	DeviceMaxSamplers            Property = 0x1018
	DeviceSingleFPConfig         Property = 0x101B
	DeviceCacheType              Property = 0x101C
	DeviceCacheLineSize          Property = 0x101D
	DeviceCacheSize              Property = 0x101E
	DeviceMaxConstantArgs        Property = 0x1021
	DeviceLocalMemType           Property = 0x1022
	DeviceErrorCorrection        Property = 0x1024
	DeviceTimerResolution        Property = 0x1025
	DeviceQueueProperties        Property = 0x102A
	DeviceNativeFloatWidth       Property = 0x103A
	DeviceLanguageVersion        Property = 0x103D
	DeviceImageMaxBufferSize     Property = 0x1040
	DeviceImageMaxArraySize      Property = 0x1041
	DevicePrintfBufferSize       Property = 0x1049
	DevicePreferredGroupMultiple Property = 0x1067 // OpenCL 3.0

	DeviceRegistersPerBlockNV Property = 0x4002
	DeviceWarpSizeNV          Property = 0x4003
	DeviceKernelTimeoutNV     Property = 0x4005
	DeviceCopyEnginesNV       Property = 0x4007
	DevicePCIBusNV            Property = 0x4008
	DevicePCISlotNV           Property = 0x4009
	DevicePCIDomainNV         Property = 0x400A
	DeviceTopologyAMD         Property = 0x4037
	DeviceSIMDPerUnitAMD      Property = 0x4040
	DeviceWavefrontWidthAMD   Property = 0x4043
	DeviceLocalMemBanksAMD    Property = 0x4048
	DeviceSubGroupSizesIntel  Property = 0x4108
	DevicePCIBusInfo          Property = 0x410F
)

// Bits of DeviceSingleFPConfig and DeviceQueueProperties.
const (
	FloatDenormals = 1 << 0
	FloatFMA       = 1 << 5

	QueueOutOfOrder = 1 << 0
)
