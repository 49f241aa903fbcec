package protocol

// Sandbox is a pidfd of the sandbox's first process. With it, a sensor that an
// operator runs checks that it was given the sandbox's own root.
const Sandbox Handle = "sandbox"

// Greeting is what an operator's service says before the first request, so
// that a run is refused, and not merely unwitnessed, if no sensor will answer.
type Greeting struct {
	Refusal string `cbor:"1,keyasint,omitempty"`
}
