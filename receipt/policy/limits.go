package policy

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	// minMemory is about what the smallest program needs to start.
	minMemory = 4 << 20
	// maxPids is the kernel's PID_MAX_LIMIT.
	maxPids = 4 << 20
)

// parseTimeout takes a bare number as seconds, as timeout(1) does.
func parseTimeout(typed string) (time.Duration, error) {
	spelled := strings.ToLower(strings.ReplaceAll(typed, " ", ""))
	if _, err := strconv.ParseFloat(spelled, 64); err == nil {
		spelled += "s"
	}
	timeout, err := time.ParseDuration(spelled)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("%q is not a duration above zero; write it like 300ms, 90s, 10m or 1h30m", typed)
	}
	return timeout, nil
}

// ParseBytes reads a size such as 0, 512M or 1.5GiB, in units of 1024.
func ParseBytes(typed string) (int64, bool) {
	number := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(typed)), "b"), "i")
	scale := 1.0
	for power, unit := range []string{"k", "m", "g", "t"} {
		if rest, ok := strings.CutSuffix(number, unit); ok {
			number, scale = rest, math.Pow(1024, float64(power+1))
			break
		}
	}
	size, ok := parseBetween(number, 0, (1<<60)/scale)
	return int64(size * scale), ok
}

func parseMemory(typed string) (int64, error) {
	size, ok := ParseBytes(typed)
	if !ok || size < minMemory {
		return 0, fmt.Errorf("%q is not a size of 4M or more; write it like 512M or 4G", typed)
	}
	return size, nil
}

func parsePids(typed string) (int64, error) {
	count, ok := parseBetween(typed, 1, maxPids)
	if !ok || count != math.Trunc(count) {
		return 0, fmt.Errorf("%q is not a whole number from 1 to %d", typed, maxPids)
	}
	return int64(count), nil
}

// parseCPUs has the kernel's floor: a quota of 1 ms in each period of 100 ms.
func parseCPUs(typed string) (int64, error) {
	cores, ok := parseBetween(typed, 0.01, 8192)
	if !ok {
		return 0, fmt.Errorf("%q is not a number of cores from 0.01 to 8192; write it like 2 or 0.5", typed)
	}
	return int64(math.Round(cores * 1000)), nil
}

func parseBetween(typed string, least, most float64) (float64, bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(typed), 64)
	return number, err == nil && number >= least && number <= most
}

// formatMemory is the inverse of parseMemory.
func formatMemory(size int64) string {
	unit := ""
	for _, next := range []string{"K", "M", "G", "T"} {
		if size%1024 != 0 {
			break
		}
		size, unit = size/1024, next
	}
	return strconv.FormatInt(size, 10) + unit
}
