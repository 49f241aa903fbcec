package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/bailiff/bailiff/receipt/policy"
)

const day = 24 * time.Hour

// ageFlag is a duration that may also be given in days.
type ageFlag time.Duration

func (a *ageFlag) Type() string { return "age" }

func (a *ageFlag) String() string {
	switch age := time.Duration(*a); {
	case age == 0:
		return "0"
	case age%day == 0:
		return fmt.Sprintf("%dd", age/day)
	default:
		return age.String()
	}
}

func (a *ageFlag) Set(typed string) error {
	const maxDays = 36500
	spelled := strings.ToLower(strings.TrimSpace(typed))
	age, err := time.ParseDuration(spelled)
	if number, inDays := strings.CutSuffix(spelled, "d"); inDays {
		if days, parseErr := strconv.ParseFloat(number, 64); parseErr == nil && days >= 0 {
			age, err = time.Duration(math.Min(days, maxDays)*float64(day)), nil
		}
	}
	if err != nil || age < 0 {
		return errors.New("write an age with its unit, like 30m, 12h or 7d")
	}
	*a = ageFlag(age)
	return nil
}

// sizeFlag is a number of bytes.
type sizeFlag int64

func (s *sizeFlag) Type() string { return "size" }

func (s *sizeFlag) String() string {
	size, units := float64(*s), "BKMGT"
	for ; size >= 1024 && len(units) > 1; units = units[1:] {
		size /= 1024
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + units[:1]
}

func (s *sizeFlag) Set(typed string) error {
	size, ok := policy.ParseBytes(typed)
	if !ok {
		return errors.New("write a size like 500M or 2G")
	}
	*s = sizeFlag(size)
	return nil
}
