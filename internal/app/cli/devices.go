package cli

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/doctor/datasheet"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

func devicesCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "devices",
		Usage:     "list the devices",
		UsageText: "clkit devices [FLAGS]",
		Description: help("A star marks the device that other commands would use. The first column is what\n--device takes.",
			"clkit devices", "clkit devices --verbose", "clkit devices --json"),
		Flags:  []cli.Flag{switchFlag("verbose", "show the topology, and explain every limit")},
		Action: con.devices,
	}
}

type deviceEntry struct {
	Selector     string `json:"selector"`
	Name         string `json:"name"`
	Kind         string `json:"kind"`
	Default      bool   `json:"default"`
	Vendor       string `json:"vendor,omitempty"`
	Platform     string `json:"platform"`
	Version      string `json:"version"`
	Driver       string `json:"driver,omitempty"`
	ComputeUnits int    `json:"compute_units"`
	Memory       int64  `json:"memory_bytes,omitempty"`
	MaxBuffer    int64  `json:"max_buffer_bytes,omitempty"`
	LocalMemory  int64  `json:"local_memory_bytes,omitempty"`
	MaxGroupSize int    `json:"max_group_size,omitempty"`
	Float64      bool   `json:"float64"`

	Facts []datasheet.Fact `json:"facts,omitempty"` // with --verbose
}

func (con *console) devices(c *cli.Context) error {
	if c.Args().Present() {
		return wrongCall("devices takes no arguments, and got %q", c.Args().First())
	}
	// If the named device is absent, the list is still what the user needs to see.
	chosen, openErr := openDevice(c)()
	infos, err := cl.Devices()
	if err != nil && !errors.Is(err, cl.ErrNoOpenCL) && !errors.Is(err, cl.ErrNoDevice) {
		return err
	}

	var list struct {
		Device  string        `json:"device,omitempty"`
		Devices []deviceEntry `json:"devices"`
	}
	if openErr == nil {
		list.Device = chosen.name()
	}
	for _, info := range infos {
		list.Devices = append(list.Devices, deviceEntry{
			Selector: strconv.Itoa(info.Index), Name: info.Name, Kind: kindName(info),
			Default: chosen.cl != nil && chosen.cl.Info().Index == info.Index,
			Vendor:  info.Vendor, Platform: info.Platform, Version: info.Version, Driver: info.Driver,
			ComputeUnits: info.ComputeUnits, Memory: info.GlobalMemory, MaxBuffer: info.MaxBuffer,
			LocalMemory: info.LocalMemory, MaxGroupSize: info.MaxGroupSize, Float64: info.Float64,
		})
		if c.Bool("verbose") {
			list.Devices[len(list.Devices)-1].Facts = datasheet.Of(info)
		}
	}
	list.Devices = append(list.Devices, deviceEntry{
		Selector: hostName, Name: hostName, Kind: hostName, Default: openErr == nil && chosen.cl == nil,
		Platform: "plain Go", Version: runtime.Version(),
		ComputeUnits: runtime.GOMAXPROCS(0), Memory: hostmem.Total(), Float64: true,
	})

	switch {
	case con.json:
		err = writeJSON(con.stdout, list)
	case c.Bool("verbose"):
		err = writeDatasheets(con.stdout, list.Devices)
	default:
		err = writeTable(con.stdout, deviceTable(list.Devices))
	}
	con.hint(chosen)
	return errors.Join(openErr, err, chosen.Close())
}

func deviceTable(entries []deviceEntry) [][]string {
	rows := [][]string{{"  DEVICE", "KIND", "NAME", "UNITS", "MEMORY", "PLATFORM"}}
	for _, e := range entries {
		mark, memory := "  ", "-"
		if e.Default {
			mark = "* "
		}
		if e.Memory > 0 {
			memory = fmt.Sprintf("%.1f GiB", float64(e.Memory)/(1<<30))
		}
		rows = append(rows, []string{mark + e.Selector, e.Kind, e.Name, strconv.Itoa(e.ComputeUnits), memory, e.Platform})
	}
	return rows
}
