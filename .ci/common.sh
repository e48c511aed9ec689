# Sourced by the scripts beside it. Leaves the shell in the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
cache=$PWD/.cache

fail() {
  echo "$*" >&2
  exit 1
}

# need_packages PACKAGE... installs the Debian packages that are missing.
need_packages() {
  local package missing=() as_root=()
  command -v dpkg-query >/dev/null || fail "This script needs Debian or a relative, to install: $*"
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_tool NAME VERSION GO_PACKAGE installs a pinned program into the cache if it is missing, and puts it on the PATH.
need_tool() {
  local prefix=$cache/$1-$2
  if [[ ! -e $prefix/installed ]]; then
    echo "Installing $1 $2"
    rm -rf "$prefix"
    # The ready-made build takes seconds; compiling takes minutes. An untagged version has none.
    if [[ $2 == 0.0.0-* ]] || ! { command -v micromamba >/dev/null && micromamba create -y -q -p "$prefix" -c conda-forge "$1=$2"; }; then
      GOBIN=$prefix/bin go install "$3@v$2"
    fi
    touch "$prefix/installed"
  fi
  PATH=$prefix/bin:$PATH
}
