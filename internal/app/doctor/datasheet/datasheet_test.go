package datasheet

import (
	"testing"

	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestFactsAreTheDevicesAndARefusalLeavesOneOut(t *testing.T) {
	info := cltest.Device(t).Info()
	values := func() map[string]any {
		byKey := map[string]any{}
		for _, fact := range Of(info) {
			if byKey[fact.Key] != nil {
				t.Errorf("%s is told twice", fact.Key)
			}
			byKey[fact.Key] = fact.Value
		}
		return byKey
	}
	if told := values(); told["local_memory_bytes"] != info.LocalMemory || told["address_bits"] != 64 && told["address_bits"] != 32 || told["little_endian"] != true {
		t.Errorf("got %v", told)
	}
	defer driver.Intercept(func(string) driver.Status { return driver.InvalidOperation })()
	if told := values(); told["address_bits"] != nil || told["compute_units"] != info.ComputeUnits {
		t.Errorf("from a driver that refuses, got %v", told)
	}
}
