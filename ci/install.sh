# shellcheck shell=bash
# Sourced by the other scripts here: installs what they need on Debian 12.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${ASSAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/assay}

# Installs those of the named Debian packages that are missing.
install_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here, so assuming the equivalents of: ${missing[*]}" >&2
        return 0
    fi
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
    install_packages gcc g++ libc6-dev cmake ninja-build pkgconf python3 spirv-headers spirv-tools \
        glslang-tools libjansson-dev libvulkan-dev libz3-dev libcmocka-dev libmpfr-dev "$@"
}

install_lint_packages() {
    install_build_packages clang-format clang-tidy flake8 mypy shellcheck git
}

# Prints the prefix of conda-forge's current release of a package, or /usr for Debian's.
current_prefix() {
    local prefix=$cache/$1
    if [[ -n ${ASSAY_DEBIAN_ONLY:-} ]]; then
        prefix=/usr
    elif [[ ! -e $prefix/installed ]]; then
        if command -v micromamba >/dev/null && mkdir -p "$cache" && rm -rf "$prefix" &&
            micromamba create -qy -p "$prefix" --override-channels -c conda-forge "$1" >&2; then
            touch "$prefix/installed"
        else
            echo "Using Debian's $1: a current release needs micromamba and conda-forge." >&2
            prefix=/usr
        fi
    fi
    echo "$prefix"
}

# Prints PATH with the programs of the named packages' current releases first.
current_path() {
    local package
    for package in "$@"; do
        printf '%s/bin:' "$(current_prefix "$package")"
    done
    echo "$PATH"
}

# usage: configure FOLDER [CMAKE OPTION...]
configure() {
    local folder=$1 generator=(-G Ninja)
    shift
    [[ -e $folder/CMakeCache.txt ]] && generator=()
    cmake -S "$root" -B "$folder" "${generator[@]}" --log-level=WARNING "$@" >&2
}
