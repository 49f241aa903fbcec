// Package compat tests that ordinary builds, in the places where people keep
// them, behave under bailiff as they do bare. The tests that need every
// toolchain, or minutes, are behind the build tag compat.
package compat
