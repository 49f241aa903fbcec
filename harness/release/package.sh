#!/bin/sh
# Lays out built programs under a prefix, as an archive or as a Debian package.
# .make/dist.mk runs it from the top of the checkout, with PREFIX, VERSION and SOURCE_DATE_EPOCH set.
set -eu
umask 022
export LC_ALL=C

profile=enforcer/doctor/bailiff.apparmor
service=cmd/bailiff-sensors/bailiff-sensors
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# lay_out PROGRAMS SHARE FOLDER PREFIX fills a new FOLDER with what will be found at PREFIX.
lay_out() {
	mkdir -p "$3/lib/systemd/system" "$3/lib/sysusers.d" "$3/share/doc/bailiff" "$3/share/bailiff/apparmor.d"
	cp -R "$1" "$3/bin"
	cp -R "$2/." "$3/share"
	cp -R README.md SECURITY.md CHANGELOG.md docs "$3/share/doc/bailiff"
	cp "$profile" "$3/share/bailiff/apparmor.d/bailiff"
	sed "s|/usr/bin/bailiff|$4/bin/bailiff|" "$service.service" >"$3/lib/systemd/system/bailiff-sensors.service"
	cp "$service.sysusers" "$3/lib/sysusers.d/bailiff-sensors.conf"
	chmod -R u=rwX,go=rX "$3"
}

# The manifest lets uninstall remove exactly what was installed.
manifest=share/bailiff/manifest

install_files() {
	lay_out "$1" "$2" "$scratch/files" "$PREFIX"
	cd "$scratch/files"
	: >"$manifest"
	find . -type f | sort >"$manifest"
	while read -r file; do
		install -D -m "$(stat -c %a "$file")" "$file" "$3/$file"
	done <"$manifest"
}

uninstall_files() {
	cd "$1"
	xargs -d '\n' rm -f <"$manifest"
	find share/bailiff share/doc/bailiff -type d -empty -delete
}

archive() {
	name=bailiff-$VERSION-linux-$3
	lay_out "$1" "$2" "$scratch/$name" /usr/local
	tar -C "$scratch" --format=gnu --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner \
		-cf "$scratch/archive.tar" "$name"
	gzip -n <"$scratch/archive.tar" >"$4/$name.tar.gz"
}

deb() {
	root=$scratch/root
	lay_out "$1" "$2" "$root/usr" /usr
	mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
	size=$(find "$root" -type f -printf '%s\n' | awk '{ total += $1 } END { print int(total / 1024) }')
	install -D -m 755 harness/release/postinst "$root/DEBIAN/postinst"
	install -m 755 harness/release/postrm "$root/DEBIAN/postrm"
	cat >"$root/DEBIAN/control" <<-CONTROL
		Package: bailiff
		Version: $(echo "$VERSION" | tr - '~')
		Architecture: $3
		Maintainer: The bailiff project
		Installed-Size: $size
		Section: devel
		Priority: optional
		Homepage: https://github.com/bailiff/bailiff
		Description: run untrusted builds in a sandbox, and prove what they did
		 Separate sensors witness a command. Its changes reach the real tree only if
		 it kept to its declaration, and anyone can grade its receipt offline.
	CONTROL
	(cd "$root" && find usr -type f | sort | xargs -d '\n' md5sum >DEBIAN/md5sums)
	find "$root" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
	dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$4/bailiff_${VERSION}_$3.deb"
}

step=$1
shift
case $step in
install) install_files "$1" "$2" "$(realpath -m "$3")" ;;
uninstall) uninstall_files "$@" ;;
archive | deb) "$step" "$@" ;;
*) echo "unknown step $step" >&2 && exit 2 ;;
esac
