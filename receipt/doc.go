// Package receipt defines everything bailiff signs, and reads and writes it.
//
// A run is described by an [Action]: a command, the [Declaration] of what it
// may do, and what it was granted. Each sensor signs a [Statement] of what it
// saw, bound to the action's digest. The enforcer seals action and statements
// into a [Receipt]. Later decisions about a run are signed as a [Record].
//
// Every document is deterministic CBOR inside a tagged COSE_Sign1 (RFC 9052)
// whose protected header names the content type and the Ed25519 key. [Seal]
// writes one; [Open] accepts exactly the bytes that Seal would write. Opening
// proves only that the named key signed: whether that key speaks for anyone is
// for the reader's [Anchors] to say. docs/format.md specifies the bytes.
package receipt
