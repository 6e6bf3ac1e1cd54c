# shellcheck shell=bash
# Shared by the scripts beside it. They run from the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
target=${CARGO_TARGET_DIR:-$PWD/target}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need COMMAND:PACKAGE... installs the packages whose commands are missing.
need() {
  local pair missing=()
  for pair in "$@"; do
    command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}" >&2
  if command -v apt-get >/dev/null; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
  elif command -v dnf >/dev/null; then
    as_root dnf install -y "${missing[@]}" >&2
  else
    echo "Install these, and run this again: ${missing[*]}" >&2
    exit 2
  fi
}

# need_python PACKAGE... puts them on the path, from an environment under target/.
need_python() {
  python3 -c 'import ensurepip' 2>/dev/null || need no-such-command:python3-venv
  [ -x "$target/venv/bin/pip" ] || python3 -m venv "$target/venv"
  "$target/venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
  PATH=$target/venv/bin:$PATH
}

# Installing the agent would also start it, so that step is left to the user.
need_puppet() {
  command -v puppet >/dev/null || {
    echo "Install Puppet 7 (Debian's puppet-agent) without starting its service, and run this again." >&2
    exit 2
  }
}

# Builds the binary that is shipped, and prints its path. It links glibc statically, so it runs on old hosts too.
build_static() {
  cargo rustc --quiet --locked --profile dist --bin effectivefs -- -C target-feature=+crt-static -C relocation-model=static >&2
  echo "$target/dist/effectivefs"
}
