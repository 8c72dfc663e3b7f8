#!/bin/sh
# Runs Godot in the current folder: GODOT, or the one on the PATH, or else Debian sid's in a chroot with no network.
#
#   godot.sh ARGUMENT...      CHROOT overrides the chroot's place; WINDOW=1 gives Godot a virtual display
set -eu
window=${WINDOW:+xvfb-run -a}
if godot=${GODOT:-$(command -v godot)} && [ -n "$godot" ]; then
    # shellcheck disable=SC2086
    exec $window "$godot" "$@"
fi

root=${CHROOT:-${XDG_CACHE_HOME:-$HOME/.cache}/blendspace/debian-sid}
[ -x "$root/usr/bin/godot" ] || sh "$(dirname "$0")/make_chroot.sh" sid "$root" godot >&2
[ "$(id -u)" = 0 ] && sudo="" || sudo=sudo
# The mounts are private to the command, so they vanish with it. Godot sees only the current folder.
# shellcheck disable=SC2086
exec $sudo unshare --mount --net sh -ec '
    root=$1 user=$2; shift 2
    mount -t proc proc "$root/proc"
    mount --rbind /dev "$root/dev"
    mount --bind . "$root/mnt"
    exec chroot --userspec="$user" "$root" env -C /mnt HOME=/tmp TMPDIR=/tmp LC_ALL=C.UTF-8 "$@"
' - "$root" "$(id -u):$(id -g)" $window godot "$@"
