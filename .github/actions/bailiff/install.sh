#!/bin/bash
# Builds bailiff from the same commit as this action.
set -euo pipefail
command -v bailiff >/dev/null && exit
cd "$GITHUB_ACTION_PATH/../../.."
GOTOOLCHAIN=auto make install DIST="$RUNNER_TEMP/bailiff-build" DESTDIR="$RUNNER_TEMP/bailiff-files"
sudo cp -R "$RUNNER_TEMP/bailiff-files/usr/local/." /usr/local
if [[ -e /etc/apparmor.d/abi/4.0 ]] && aa-enabled --quiet; then
	sudo apparmor_parser --replace /usr/local/share/bailiff/apparmor.d/bailiff
fi
