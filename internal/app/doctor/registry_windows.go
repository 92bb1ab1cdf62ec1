package doctor

import "golang.org/x/sys/windows/registry"

// registeredDrivers returns the drivers under Khronos's key. A display driver may
// register with its adapter instead; then only its devices are reported.
func registeredDrivers() (drivers []installedDriver) {
	const path = `SOFTWARE\Khronos\OpenCL\Vendors`
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if err != nil {
		return nil
	}
	defer key.Close()
	libraries, _ := key.ReadValueNames(0)
	for _, library := range libraries {
		if disabled, _, err := key.GetIntegerValue(library); err == nil && disabled == 0 {
			drivers = append(drivers, installedDriver{source: `its value in HKLM\` + path, library: library})
		}
	}
	return drivers
}
