package policy

import "github.com/bailiff/bailiff/receipt"

// ParseHosts returns the rules that one value of --net stands for.
func ParseHosts(typed string) ([]receipt.HostRule, error) {
	rule, err := receipt.ParseHostRule(typed)
	return []receipt.HostRule{rule}, err
}
