package doctor

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed bailiff.apparmor
var profile string

// AppArmorProfile returns the profile for the programs in folder.
func AppArmorProfile(folder string) (string, error) {
	if strings.ContainsAny(folder, "\"\\*?[]{}^@,\n") {
		return "", fmt.Errorf("%q has characters that AppArmor reads as a pattern; install bailiff in /usr/local/bin", folder)
	}
	return strings.Replace(profile, "/usr{,/local}/bin", folder, 1), nil
}
