package formats

// The codes of problems. Users name them in settings, so they never change.
const (
	DeviceAccess        = "device-invalid-access"
	DeviceAssert        = "device-assert"
	DeviceBarrier       = "device-barrier"
	DeviceFault         = "device-fault"
	DeviceLeak          = "device-leak"
	DeviceRace          = "device-race"
	DeviceUninitialized = "device-uninitialized"
	DeviceUnused        = "device-unused-memory"
	APIError            = "cuda-api-error"
	HostAccess          = "host-invalid-access"
	HostError           = "host-error"
	HostLeak            = "host-leak"
	HostRace            = "host-race"
	HostUninitialized   = "host-uninitialized"
	MPIError            = "mpi-error"
)
