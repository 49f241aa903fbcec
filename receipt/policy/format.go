package policy

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/bailiff/bailiff/receipt"
)

// Settings is the inverse of Settings.Compile, but for Declaration.Outputs.
func (t *Terms) Settings() Settings {
	d := &t.Declaration
	s := Settings{
		Only: !d.Writes(receipt.SetNew) || !d.Writes(receipt.SetOutputs),
		Read: spell(d.Read), Expect: spell(d.Expect), Scratch: spell(d.Scratch), Hide: spell(d.Hide),
		Net: spell(d.Net), Exec: spell(d.Exec), Secret: slices.Clone(t.Grants.Secrets),
	}
	for _, set := range d.WriteSets {
		if s.Only || (set != receipt.SetNew && set != receipt.SetOutputs) {
			s.Write = append(s.Write, string(set))
		}
	}
	s.Write = append(s.Write, spell(d.Write)...)
	for _, mount := range t.Grants.Mounts {
		s.Mount = append(s.Mount, formatMount(mount))
	}
	for _, name := range t.Grants.Env {
		if value, set := t.Values[name]; set {
			name += "=" + value
		}
		s.Env = append(s.Env, name)
	}
	limit := func(value int64, format func(int64) string) Scalar {
		if value == 0 {
			return ""
		}
		return Scalar(format(value))
	}
	s.Timeout, s.Memory = limit(int64(t.Limits.Timeout), formatTimeout), limit(t.Limits.MemoryBytes, formatMemory)
	s.Pids, s.CPUs = limit(t.Limits.Pids, formatPids), limit(t.Limits.MilliCPUs, formatCPUs)
	return s
}

func spell[L ~[]T, T any](list L) []string {
	var spelled []string
	for _, value := range list {
		spelled = append(spelled, fmt.Sprint(value))
	}
	return spelled
}

func formatMount(mount receipt.Mount) string { return mount.Path + ":" + string(mount.Access) }

func formatTimeout(nanoseconds int64) string { return time.Duration(nanoseconds).String() }

func formatPids(count int64) string { return strconv.FormatInt(count, 10) }

func formatCPUs(milli int64) string { return strconv.FormatFloat(float64(milli)/1000, 'f', -1, 64) }
