# shellcheck shell=bash
# The set-up that the other scripts share. Sourcing it moves to the top of the project.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
PATH=$PATH:$HOME/.cargo/bin:/usr/sbin:/sbin
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")

say() { printf '%s\n' "$*" >&2; }
die() { say "$*"; exit 1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# need PROGRAM:PACKAGE...
# Installs the Debian package of each program, or file with a full path, that is missing.
need() {
  local pair wanted packages=() missing=()
  for pair; do
    wanted=${pair%%:*}
    if ! command -v "$wanted" >/dev/null && [[ $wanted != /* || ! -e $wanted ]]; then
      missing+=("$wanted") packages+=("${pair#*:}")
    fi
  done
  ((${#packages[@]})) || return 0
  command -v apt-get >/dev/null ||
    die "Missing: ${missing[*]}. Install your distribution's packages for them (on Debian: ${packages[*]}), then run this again."
  say "Installing with apt-get: ${packages[*]}"
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >&2
}

# What it takes to build pakfs and to mount with it.
need_basics() {
  local wanted have
  wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  have=$(rustc --version 2>/dev/null | cut -d' ' -f2) || true
  if ! printf '%s\n' "$wanted" "${have:-0}" | sort --check=quiet --version-sort; then
    die "pakfs needs Rust $wanted or later, and this machine has ${have:-none}. Run \`rustup update stable\`, or get rustup from https://rustup.rs."
  fi
  need fusermount3:fuse3 cc:build-essential make:build-essential /usr/include/stdio.h:build-essential
}

# need_python PACKAGE...
# Installs packages from PyPI under the build folder, and puts their programs on the PATH.
need_python() {
  local venv=$target/venv
  need python3:python3
  python3 -c 'import ensurepip' 2>/dev/null || need /usr/share/doc/python3-venv:python3-venv
  [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
  PATH=$venv/bin:$PATH
}

# Builds the optimised program, and sets $pakfs to it.
build_release() {
  cargo build --release --locked
  # shellcheck disable=SC2034 # for the script that sources this
  pakfs=$target/release/pakfs
}

# The servers, readers and validators that the tests check pakfs against.
need_other_programs() {
  need nginx:nginx-light openssl:openssl assimp:assimp-utils fuse-overlayfs:fuse-overlayfs script:bsdutils \
    desktop-file-validate:desktop-file-utils gio:libglib2.0-bin update-mime-database:shared-mime-info node:nodejs npm:npm
  need_python pyuepak==0.2.8 cryptography
  export PAKFS_PYTHON=$target/venv/bin/python PAKFS_NODE_PATH=$target/npm/node_modules
  [ -d "$PAKFS_NODE_PATH/gltf-validator" ] || npm install --silent --prefix "$target/npm" gltf-validator >&2
}
