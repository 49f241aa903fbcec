package replay

// driver plays a case that does not fit the usual steps, once its root is set up.
// It sets the take's Report and calls compare, or sets Inapplicable.
type driver func(*take) error
