// Package datasheet describes a device for people: each of its limits, with what
// that means to someone who writes a kernel.
package datasheet

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/format/phrase"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// A Fact is one thing that a driver tells of its device.
type Fact struct {
	Section string `json:"section"`
	Key     string `json:"key"`
	Label   string `json:"label"`
	Value   any    `json:"value"` // a number, a boolean, a string or a list
	Text    string `json:"text"`  // the value, with its unit
	Meaning string `json:"meaning,omitempty"`
}

// Of returns the facts about one of [cl.Devices], section by section. It leaves
// out those that the driver does not tell.
func Of(info cl.Info) []Fact {
	api, handle, ok := driver.Listed(info.Index)
	if !ok {
		return nil
	}
	s := &sheet{info: info, api: api, handle: handle}
	s.identity()
	s.compute()
	s.groups()
	s.memory()
	s.numbers()
	s.images()
	s.queues()
	s.section = "Extensions"
	s.add("extensions", "listed", words(strings.Fields(info.Extensions)), "")
	return s.facts
}

type sheet struct {
	info    cl.Info
	api     *driver.API
	handle  driver.Handle
	section string
	facts   []Fact
}

// A reading is a value and its text. It is the zero reading if there is none.
type reading struct {
	value any
	text  string
}

func (s *sheet) add(key, label string, r reading, meaning string) {
	if r.text != "" {
		s.facts = append(s.facts, Fact{s.section, key, label, r.value, r.text, meaning})
	}
}

// ask reads a property, such as with (*driver.Query).Uint, and presents it.
func ask[T any](s *sheet, read func(*driver.Query, driver.Property) T, p driver.Property, present func(T) reading) reading {
	query := s.api.QueryDevice(s.handle)
	if value := read(query, p); query.Err == nil {
		return present(value)
	}
	return reading{}
}

func (s *sheet) count(p driver.Property) reading { return ask(s, (*driver.Query).Uint, p, number) }

func (s *sheet) flag(p driver.Property) reading { return ask(s, (*driver.Query).Bool, p, yesNo) }

// bit reads one bit of a bit field.
func (s *sheet) bit(p driver.Property, mask int64) reading {
	return ask(s, (*driver.Query).Ulong, p, func(bits int64) reading { return yesNo(bits&mask != 0) })
}

func text(t string) reading { return reading{t, t} }

func words(list []string) reading { return reading{list, strings.Join(list, " ")} }

func number(n int) reading { return reading{n, strconv.Itoa(n)} }

func in(unit string) func(int) reading {
	return func(n int) reading {
		if n == 0 {
			return reading{}
		}
		return reading{n, fmt.Sprint(n, " ", unit)}
	}
}

func yesNo(yes bool) reading {
	if yes {
		return reading{true, "yes"}
	}
	return reading{false, "no"}
}

func joined(separator string, numbers ...int) reading {
	return reading{numbers, phrase.Join(numbers, separator)}
}

func bytes[T int | int64](n T) reading {
	size, unit := float64(n), "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if size >= 1024 {
			size, unit = size/1024, larger
		}
	}
	return reading{n, strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + unit}
}

// named presents an enumeration whose values count from 0.
func named(names ...string) func(int) reading {
	return func(n int) reading {
		if n >= len(names) {
			return number(n)
		}
		return text(names[n])
	}
}
