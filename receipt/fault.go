package receipt

// Fault is what went wrong, as a program reported it in its own output. Nothing vouches for it.
type Fault string

// The faults. Those that start with "ub" are a sanitizer's reports of undefined behaviour.
const (
	FaultException     Fault = "uncaught_exception"
	FaultLeak          Fault = "memory_leak"
	FaultStackOverflow Fault = "stack_overflow"
	FaultOverflow      Fault = "ub_overflow"
	FaultShift         Fault = "ub_shift"
	FaultDivision      Fault = "ub_division_by_zero"
	FaultPointer       Fault = "ub_invalid_pointer"
	FaultMisaligned    Fault = "ub_misaligned"
	FaultBounds        Fault = "ub_out_of_bounds"
	FaultConversion    Fault = "ub_float_conversion"
	FaultArrayLength   Fault = "ub_array_length"
	FaultValue         Fault = "ub_invalid_value"
	FaultArgument      Fault = "ub_null_argument"
	FaultLifetime      Fault = "ub_use_after_lifetime"
	FaultFree          Fault = "ub_invalid_free"
	FaultOverlap       Fault = "ub_overlapping_copy"
	FaultUninitialised Fault = "ub_uninitialised"
	FaultRace          Fault = "ub_data_race"
	FaultUndefined     Fault = "ub_other"
)
