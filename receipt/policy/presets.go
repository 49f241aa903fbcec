package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bailiff/bailiff/receipt"
)

// HostPresets returns the hosts of the public package registries, by the name that --net takes.
// A receipt holds the hosts and not the name, so it keeps its meaning when a list changes.
func HostPresets() map[string][]receipt.HostRule {
	return map[string][]receipt.HostRule{
		":cargo":    {"index.crates.io:443", "static.crates.io:443"},
		":github":   {"github.com:443", "codeload.github.com:443", "objects.githubusercontent.com:443", "raw.githubusercontent.com:443", "release-assets.githubusercontent.com:443"},
		":go":       {"proxy.golang.org:443", "sum.golang.org:443"},
		":gradle":   {"plugins.gradle.org:443", "plugins-artifacts.gradle.org:443", "services.gradle.org:443"},
		":maven":    {"repo.maven.apache.org:443", "repo1.maven.org:443"},
		":npm":      {"registry.npmjs.org:443", "registry.yarnpkg.com:443"},
		":pypi":     {"pypi.org:443", "files.pythonhosted.org:443"},
		":rubygems": {"rubygems.org:443", "index.rubygems.org:443"},
	}
}

// ParseHosts returns the rules that one value of --net stands for.
func ParseHosts(typed string) ([]receipt.HostRule, error) {
	presets := HostPresets()
	if rules, ok := presets[strings.ToLower(typed)]; ok {
		return rules, nil
	}
	if _, ok := presets[":"+strings.ToLower(typed)]; ok {
		return nil, fmt.Errorf("%q would name a host; write :%s for the registry, or %s:PORT for a host of that name", typed, strings.ToLower(typed), typed)
	}
	rule, err := receipt.ParseHostRule(typed)
	if err != nil && strings.HasPrefix(typed, ":") {
		err = fmt.Errorf("%q is not a preset; the presets are %s", typed, strings.Join(slices.Sorted(maps.Keys(presets)), ", "))
	}
	if err != nil {
		return nil, err
	}
	return []receipt.HostRule{rule}, nil
}
