package policy_test

import (
	"strings"
	"testing"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/policy"
)

func TestPresetsHoldExactHostsInCanonicalForm(t *testing.T) {
	for name := range policy.HostPresets() {
		rules, err := policy.ParseHosts(strings.ToUpper(name))
		if err != nil || len(rules) == 0 {
			t.Errorf("%s: got %v, %v", name, rules, err)
		}
		for _, rule := range rules {
			if again, _ := receipt.ParseHostRule(string(rule)); again != rule || rule.IsWildcard() {
				t.Errorf("%s holds %s", name, rule)
			}
		}
	}
}

func TestAMistypedPresetNamesTheFix(t *testing.T) {
	for typed, want := range map[string]string{"npm": "write :npm", ":pip": ":pypi", "https://example.com": "no scheme"} {
		if _, err := policy.ParseHosts(typed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", typed, err)
		}
	}
}
