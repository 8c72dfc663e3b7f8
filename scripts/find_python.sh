#!/bin/sh
# Prints the path of a working Python of the first version that can be found, as in: find_python.sh 3.13 3.11

candidates() {
    # Every match on PATH, because the first may be a pyenv shim for a version that is not active.
    echo "$PATH" | tr ':' '\n' | while read -r folder; do
        printf '%s\n' "$folder/python$1" "$folder/python3"
    done
    printf '%s\n' "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1"*/bin/python3
    if command -v uv >/dev/null; then
        uv python find --system "$1" 2>/dev/null
    fi
}

# The wheels need ordinary CPython, and Debian ships Python without the ensurepip that venv needs.
check='
import ensurepip, sys, sysconfig
assert "%d.%d" % sys.version_info[:2] == sys.argv[1] and sys.implementation.name == "cpython"
assert not sysconfig.get_config_var("Py_GIL_DISABLED")
print(sys.executable)'

for version in "$@"; do
    found=$(candidates "$version" | while read -r python; do
        [ -x "$python" ] && "$python" -c "$check" "$version" 2>/dev/null </dev/null && break
    done)
    if [ -n "$found" ]; then
        echo "$found"
        exit 0
    fi
done

cat >&2 <<MESSAGE
This needs Python $1 with its venv module, and there is none on PATH, in pyenv or in uv. Install it with one of:
    uv python install $1
    pyenv install $1
    brew install python@$1
    apt install python$1-venv
MESSAGE
exit 1
