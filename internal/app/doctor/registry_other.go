//go:build !windows

package doctor

func registeredDrivers() []installedDriver { return nil }
