// Package devicecmd has the flags and the output of clkit devices and clkit doctor.
// Package doctor does the examining.
package devicecmd

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/doctor/datasheet"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// A command has the actions, and the console on which they print.
type command struct{ *console.Console }

// Devices declares clkit devices.
func Devices(con *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "devices",
		Usage:     "list the devices",
		UsageText: "clkit devices [FLAGS]",
		Description: console.Help("A star marks the device that other commands would use. The first column is what\n--device takes.",
			"clkit devices", "clkit devices --verbose", "clkit devices --json"),
		Flags:  []cli.Flag{console.Switch("verbose", "show the topology, and explain every limit")},
		Action: command{con}.devices,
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

func (cmd command) devices(c *cli.Context) error {
	if err := console.NoArguments(c); err != nil {
		return err
	}
	// If the named device is absent, the list is still what the user needs to see.
	chosen, openErr := console.OpenDevice(c, nil)()
	infos, err := cl.Devices()
	if err != nil && !errors.Is(err, cl.ErrNoOpenCL) && !errors.Is(err, cl.ErrNoDevice) {
		return err
	}

	var list struct {
		Device  string        `json:"device,omitempty"`
		Devices []deviceEntry `json:"devices"`
	}
	if openErr == nil {
		list.Device = chosen.Name()
	}
	for _, info := range infos {
		list.Devices = append(list.Devices, deviceEntry{
			Selector: strconv.Itoa(info.Index), Name: info.Name, Kind: info.Kind.String(),
			Default: chosen.CL != nil && chosen.CL.Info().Index == info.Index,
			Vendor:  info.Vendor, Platform: info.Platform, Version: info.Version, Driver: info.Driver,
			ComputeUnits: info.ComputeUnits, Memory: info.GlobalMemory, MaxBuffer: info.MaxBuffer,
			LocalMemory: info.LocalMemory, MaxGroupSize: info.MaxGroupSize, Float64: info.Float64,
		})
		if c.Bool("verbose") {
			list.Devices[len(list.Devices)-1].Facts = datasheet.Of(info)
		}
	}
	list.Devices = append(list.Devices, deviceEntry{
		Selector: work.Host, Name: work.Host, Kind: work.Host, Default: openErr == nil && chosen.CL == nil,
		Platform: "plain Go", Version: runtime.Version(),
		ComputeUnits: runtime.GOMAXPROCS(0), Memory: hostmem.Total(), Float64: true,
	})

	switch {
	case cmd.JSON:
		err = console.WriteJSON(cmd.Stdout, list)
	case c.Bool("verbose"):
		err = writeDatasheets(cmd.Stdout, list.Devices)
	default:
		err = console.WriteTable(cmd.Stdout, deviceTable(list.Devices))
	}
	cmd.Hint(chosen)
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

// writeDatasheets prints the topology, and then all that is known of each OpenCL device.
func writeDatasheets(w io.Writer, entries []deviceEntry) error {
	var page strings.Builder
	page.WriteString("A platform is one driver. It offers devices, which are made of compute units.\n\n")
	for i, e := range entries {
		if i == 0 || entries[i-1].Platform != e.Platform {
			fmt.Fprintln(&page, e.Platform)
		}
		branch := "└─"
		if i+1 < len(entries) && entries[i+1].Platform == e.Platform {
			branch = "├─"
		}
		fmt.Fprintf(&page, "%s %s\n", branch, e.outline())
	}
	for _, e := range entries {
		if len(e.Facts) > 0 {
			fmt.Fprintf(&page, "\nDevice %s: %s\n", e.Selector, e.Name)
			writeFacts(&page, e.Facts)
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}

// outline is a device's line in the topology.
func (e deviceEntry) outline() string {
	if e.Kind == work.Host {
		return fmt.Sprintf("%s: %s%s", work.Host, console.Counted(e.ComputeUnits, "thread"), e.defaultMark())
	}
	line := fmt.Sprintf("%s: %s, %s, %s", e.Selector, e.Name, e.Kind, console.Counted(e.ComputeUnits, "compute unit"))
	for _, fact := range e.Facts {
		if slices.Contains([]string{"pci", "warp_size", "global_memory_bytes", "local_memory_bytes"}, fact.Key) {
			line += fmt.Sprintf(", %s %s", fact.Label, fact.Text)
		}
	}
	return line + e.defaultMark()
}

func (e deviceEntry) defaultMark() string {
	if e.Default {
		return " (the default)"
	}
	return ""
}

func writeFacts(page *strings.Builder, facts []datasheet.Fact) {
	const labelWidth, valueWidth, lineWidth = 26, 22, 110
	for i, fact := range facts {
		if i == 0 || facts[i-1].Section != fact.Section {
			fmt.Fprintf(page, "\n  %s\n", fact.Section)
		}
		start, rest := fmt.Sprintf("%-*s", labelWidth, "    "+fact.Label), fact.Text
		if fact.Meaning != "" {
			start, rest = fmt.Sprintf("%s%-*s ", start, valueWidth, fact.Text), fact.Meaning
		}
		margin := utf8.RuneCountInString(start)
		fmt.Fprintln(page, start+strings.Join(phrase.Wrap(rest, lineWidth-margin), "\n"+strings.Repeat(" ", margin)))
	}
}
