#!/bin/sh
# Makes a Debian system with Blender and a virtual display in a folder, unless it is there already.
#
#   make_chroot.sh SUITE FOLDER [PACKAGE]      DEBIAN_MIRROR overrides the mirror of this machine's apt, or debootstrap's
set -eu
suite=$1 root=$2
packages="blender xvfb xauth libgl1-mesa-dri libglx-mesa0 libegl1 libegl-mesa0 python3-pytest python3-hypothesis
    python3-numpy python3-pil python3-requests python3-cattr ${3:-}"

installed() {
    # shellcheck disable=SC2086
    states=$(dpkg-query --admindir="$root/var/lib/dpkg" -W -f '${db:Status-Status}\n' $packages 2>/dev/null) &&
        [ "$(echo "$states" | sort -u)" = installed ]
}
installed && exit

PATH="$PATH:/usr/sbin:/sbin"
if ! command -v debootstrap >/dev/null; then
    echo "There is no debootstrap to make a chroot with. Install it, or give a Blender: make gui-test BLENDER=PATH" >&2
    exit 2
fi
[ "$(id -u)" = 0 ] && sudo="" || sudo=sudo
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | head -n 1)}
log="$root.log"
mkdir -p "$(dirname "$root")"
echo "Installing the Blender of Debian $suite in $root. This takes about 3 minutes and 2 GB."
{
    # debootstrap deletes its own folder last, so one that is left marks an interrupted run.
    if [ ! -x "$root/usr/bin/apt-get" ] || [ -d "$root/debootstrap" ]; then
        # shellcheck disable=SC2086
        $sudo debootstrap --variant=minbase "$suite" "$root" $mirror
    fi &&
        $sudo chroot "$root" apt-get update &&
        # shellcheck disable=SC2086
        $sudo chroot "$root" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
            -o Dpkg::Options::=--force-unsafe-io $packages &&
        $sudo chroot "$root" apt-get clean
} >"$log" 2>&1 || { tail -n 20 "$log" >&2; echo "Could not make the chroot. The whole log is $log." >&2; exit 1; }
