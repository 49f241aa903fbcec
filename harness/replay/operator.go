package replay

// drivers maps a case's driver field to the code that plays it.
func drivers() map[string]driver { return map[string]driver{} }
