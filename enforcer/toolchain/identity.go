package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
)

// account is the caller's line in /etc/passwd, which is all that the sandbox learns of the host's users.
type account struct {
	name, fullName, home string
	user, group          int
}

func currentUser(home string) account {
	a := account{name: "user", user: os.Geteuid(), group: os.Getegid()}
	listedHome := ""
	for line := range strings.Lines(readFile("/etc/passwd")) {
		if fields := strings.Split(line, ":"); len(fields) == 7 && fields[2] == strconv.Itoa(a.user) {
			a.name, a.fullName, listedHome = fields[0], fields[4], fields[5]
			break
		}
	}
	// A container's user often has no home, or / as one.
	usable := func(folder string) string {
		if folder = path.Clean(folder); !path.IsAbs(folder) || folder == "/" || folder == "/tmp" {
			return ""
		}
		return folder
	}
	a.home = cmp.Or(usable(home), usable(listedHome), "/home/"+a.name)
	return a
}

// writeIdentity is for programs that ask the C library, such as Java for the home folder and git for a name.
func (p *planner) writeIdentity(a account) {
	const nobody = 65534
	passwd := fmt.Sprintf("%s:x:%d:%d:%s:%s:/bin/sh\n", a.name, a.user, a.group, a.fullName, a.home)
	group := fmt.Sprintf("%s:x:%d:\n", a.name, a.group)
	if a.user != 0 {
		passwd += "root:x:0:0:root:/root:/bin/sh\n"
	}
	if a.group != 0 {
		group += "root:x:0:\n"
	}
	if a.user != nobody {
		passwd, group = passwd+"nobody:x:65534:65534:nobody:/nonexistent:/bin/false\n", group+"nogroup:x:65534:\n"
	}
	p.Files = append(p.Files,
		File{Path: "/etc/passwd", Content: passwd},
		File{Path: "/etc/group", Content: group},
		File{Path: "/etc/hosts", Content: "127.0.0.1 localhost " + p.Hostname + "\n::1 localhost ip6-localhost ip6-loopback\n"},
		File{Path: "/etc/nsswitch.conf", Content: "passwd: files\ngroup: files\nhosts: files dns\n"},
	)
}
