#!/bin/sh
# Shows one verified and one caught build, in a throwaway project with its own keys.
set -eu
scratch=$(mktemp -d)
trap 'chmod -R u+rwx "$scratch"; rm -rf "$scratch"' EXIT
export BAILIFF_STATE_DIR="$scratch/state"
unset MAKEFLAGS MAKELEVEL
mkdir "$scratch/project"
cd "$scratch/project"

printf 'pear\napple\n' >words.txt
printf 'sorted.txt\n' >.gitignore
cat >Makefile <<'END'
test:
	sort words.txt >sorted.txt
	sort -c sorted.txt
sneaky: test
	@echo backdoor >>words.txt
	@echo 'echo planted' >.git/hooks/pre-commit
END
git init -q
git add .

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

show bailiff run --receipt ../build.receipt -- make test
bailiff keys export >../anchors
show bailiff-verify --anchors ../anchors ../build.receipt

status=0
show bailiff run -- make sneaky || status=$?
test "$status" = 121
show cat words.txt
test ! -e .git/hooks/pre-commit
