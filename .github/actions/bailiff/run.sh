#!/bin/bash
# Runs the action's command, and fails unless its receipt is VERIFIED.
set -euo pipefail

# xargs honours quotes and expands nothing.
split() {
	printf '%s' "$2" | xargs -r printf '%s\0' >"$evidence/.words"
	mapfile -d '' "$1" <"$evidence/.words"
	rm "$evidence/.words"
}

evidence=$(mktemp -d "$RUNNER_TEMP/bailiff.XXXXXX")
echo "evidence=$evidence" >>"$GITHUB_OUTPUT"
flags=() demands=()
split flags "$BAILIFF_FLAGS"
split demands "$BAILIFF_VERIFY_FLAGS"
# The anchors are copied first, because the command may be allowed to change the tree.
if [[ $BAILIFF_ANCHORS ]]; then
	cp -- "$BAILIFF_ANCHORS" "$evidence/anchors"
else
	bailiff keys export >"$evidence/anchors"
fi
demands+=(--anchors "$evidence/anchors" "$evidence/run.receipt")

# The runner obeys lines of output that start with "::", and this output is untrusted.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
exec 2>&1
echo "::stop-commands::$token"
trap 'printf "\n::%s::\n" "$token"' EXIT

status=0
bailiff run --receipt "$evidence/run.receipt" "${flags[@]}" -- bash -e -o pipefail -c "$BAILIFF_RUN" || status=$?
[[ -s $evidence/run.receipt ]] || exit $((status ? status : 1))

graded=0
bailiff verify --junit "$evidence/junit.xml" --sarif "$evidence/bailiff.sarif" --markdown "$GITHUB_STEP_SUMMARY" "${demands[@]}" || graded=$?
case $graded in
0) echo verdict=VERIFIED ;;
1) echo verdict=FAILED ;;
3) echo verdict=INCOMPLETE ;;
*) exit "$graded" ;;
esac >>"$GITHUB_OUTPUT"
bailiff report "${demands[@]}" >"$evidence/report.html"
exit $((status ? status : graded))
