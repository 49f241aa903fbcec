package fault

import (
	"bytes"
	"slices"

	"github.com/bailiff/bailiff/receipt"
)

// Forgery is something done to a sealed receipt: by anyone, or by an enforcer that lies.
type Forgery string

// The forgeries. From StrangersKey on, the receipt is sealed again.
const (
	Altered           Forgery = "altered"
	Truncated         Forgery = "truncated"
	StatementAlone    Forgery = "statement-alone"
	StrangersKey      Forgery = "strangers-key"
	DropsSensors      Forgery = "drops-sensors"
	WidensDeclaration Forgery = "widens-declaration"
	SwapsCommand      Forgery = "swaps-command"
	ClaimsEffects     Forgery = "claims-effects"
)

// Forgeries lists them all.
func Forgeries() []Forgery {
	return []Forgery{Altered, Truncated, StatementAlone, StrangersKey, DropsSensors, WidensDeclaration, SwapsCommand, ClaimsEffects}
}

// Apply returns the forged receipt.
func (f Forgery) Apply(sealed []byte, keys receipt.Keyring) ([]byte, error) {
	account, _, err := receipt.Open[receipt.Receipt](sealed)
	if err != nil {
		return nil, err
	}
	key, err := keys.Key(receipt.RoleEnforcer)
	if err != nil {
		return nil, err
	}
	switch f {
	case Altered:
		altered := slices.Clone(sealed)
		altered[bytes.Index(sealed, []byte(account.Action.Command[len(account.Action.Command)-1]))] ^= 1
		return altered, nil
	case Truncated:
		return sealed[:len(sealed)-1], nil
	case StatementAlone:
		return account.Testimonies[0].Statement, nil
	case StrangersKey:
		key = receipt.NewKey()
	case DropsSensors:
		account.Testimonies = nil
	case WidensDeclaration:
		err = account.Action.Declaration.AddWrite(string(receipt.SetSource))
	case SwapsCommand:
		account.Action.Command = []string{"make", "test"}
	case ClaimsEffects:
		account.Instrumented = nil
		for i := range account.Action.Declaration.Expect {
			account.Instrumented = append(account.Instrumented, i)
		}
	}
	if err != nil {
		return nil, err
	}
	return receipt.Seal(key, account)
}
