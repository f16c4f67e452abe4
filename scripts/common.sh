# shellcheck shell=bash
# Sourced by every script: strict mode, the top of the checkout as the working
# folder, and a place outside it for drivers and sysroots, which are large.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export OPENCL_TOOLS=${OPENCL_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/opencl-go-tools}

say() { echo "${0##*/}: $*" >&2; }
die() {
	say "$@"
	exit 1
}
