# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# Reaches Debian suites through the machine's own mirrors, with sources and
# lists kept in a private directory so that its apt set-up stays as it is.

die() {
	echo "soft-mrc: $*" >&2
	exit 1
}

debian_codename() {
	sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# The configured mirror of a suite. Asking apt covers both forms of sources
# file; the second query serves machines that have never fetched their lists.
mirror_of() {
	# shellcheck disable=SC2016 # apt expands it
	local query=(apt-get indextargets --format '$(REPO_URI)')

	{
		"${query[@]}" 'Origin: Debian' "Codename: $1"
		"${query[@]}" --no-release-info "Release: $1" 'Component: main'
	} | sed -n 1p
}

# apt_source TYPE SUITE [CONFIGURED_SUITE]: a sources line for SUITE, on the
# mirror that serves CONFIGURED_SUITE (by default this machine's release).
apt_source() {
	local configured=${3:-$(debian_codename)} mirror

	mirror=$(mirror_of "$configured")
	[[ $mirror ]] || die "apt has no source for Debian's $configured"
	echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main"
}

# release_sources RELEASE: with its security updates, if this machine takes its own.
release_sources() {
	local security

	security=$(debian_codename)-security
	apt_source deb "$1"
	[[ -z $(mirror_of "$security") ]] || apt_source deb "$1-security" "$security"
}

# private_apt DIR SOURCES [OPTION...]: fetch the lists and set APT to a command using them.
private_apt() {
	mkdir -p "$1"/{lists,cache/archives}/partial
	echo "$2" >"$1/sources.list"
	APT=(apt-get -qq -o "Dir::Etc::SourceList=$1/sources.list"
		-o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$1/lists"
		-o "Dir::Cache=$1/cache" -o "APT::Sandbox::User=$(id -un)"
		-o Acquire::Retries=3 "${@:3}")
	"${APT[@]}" --error-on=any update
}
