#!/bin/sh
# Runs a command, from the checkout, where $BLENDER is a real Blender with preferences of its own.
#
# Without BLENDER, that is inside a chroot with no network: CHROOT, or one of Debian's SUITE in the user's cache.
set -eu
cd "$(dirname "$0")/.."

if [ -z "${BLENDER:-}" ]; then
    suite=${SUITE:-trixie}
    root=${CHROOT:-${XDG_CACHE_HOME:-$HOME/.cache}/blendspace/debian-$suite}
    sh scripts/make_chroot.sh "$suite" "$root"
    [ "$(id -u)" = 0 ] && sudo="" || sudo=sudo
    shared=$(cd ../shared 2>/dev/null && pwd -P) || shared=""
    # The mounts are private to the command, so they vanish with it.
    exec $sudo unshare --mount --net sh -ec '
        root=$1 user=$2 shared=$3 here=$(pwd -P); shift 3
        mount -t proc proc "$root/proc"
        ln -sf /proc/self/mounts "$root/etc/mtab"
        mount --rbind /dev "$root/dev"
        for folder in "$here" ${shared:+"$shared"}; do
            mkdir -p "$root$folder"
            mount --bind "$folder" "$root$folder"
        done
        exec chroot --userspec="$user" "$root" env -C "$here" \
            HOME=/tmp TMPDIR=/tmp LC_ALL=C.UTF-8 BLENDER=/usr/bin/blender "$@"
    ' - "$root" "$(id -u):$(id -g)" "$shared" CI="${CI:-}" sh scripts/with_blender.sh "$@"
fi

BLENDER_USER_RESOURCES=$(mktemp -d)
trap 'rm -rf "$BLENDER_USER_RESOURCES"' EXIT
# Blender installs the wheels of an extension, but not those of a checkout.
BLENDER_SYSTEM_SCRIPTS=$BLENDER_USER_RESOURCES/checkout
for wheel in wheels/*.whl; do
    [ ! -e "$wheel" ] || python3 -m zipfile -e "$wheel" "$BLENDER_SYSTEM_SCRIPTS/modules"
done
export BLENDER BLENDER_USER_RESOURCES BLENDER_SYSTEM_SCRIPTS PYTHONDONTWRITEBYTECODE=1
"$@"
