# shellcheck shell=bash
# The set-up that the other scripts share. Sourcing it moves to the top of the project.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
PATH=$PATH:$HOME/.cargo/bin:/usr/sbin:/sbin
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
installed_program=$target/installed/bin/pakfs

say() { printf '%s\n' "$*" >&2; }
die() { say "$*"; exit 1; }
has() { command -v "$1" >/dev/null; }
is_root() { [ "$(id -u)" = 0 ]; }
as_root() { if is_root; then "$@"; else sudo "$@"; fi; }

# need PROGRAM:PACKAGE...
# Installs the Debian package of each program, or file with a full path, that is missing.
need() {
  local pair wanted packages=() missing=()
  for pair; do
    wanted=${pair%%:*}
    if ! has "$wanted" && [[ $wanted != /* || ! -e $wanted ]]; then
      missing+=("$wanted") packages+=("${pair#*:}")
    fi
  done
  ((${#packages[@]})) || return 0
  has apt-get ||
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

# Installs cargo-deny under the build folder, ready-built if micromamba is there to fetch it.
need_cargo_deny() {
  local root=$target/cargo-deny
  PATH=$PATH:$root/bin
  has cargo-deny && return
  has micromamba && micromamba create --quiet --yes --prefix "$root" --channel conda-forge cargo-deny >&2 && return
  cargo install --locked --debug --root "$root" cargo-deny
}

# Sets $pakfs to the optimised program, which is built unless PAKFS_PROGRAM names one.
# shellcheck disable=SC2034 # for the script that sources this
build_release() {
  [ -n "${PAKFS_PROGRAM:-}" ] || cargo build --release --locked
  pakfs=$(realpath "${PAKFS_PROGRAM:-$target/release/pakfs}")
}

# Installs the last commit as $installed_program. A second call finds nothing to do.
install_last_commit() {
  CARGO_TARGET_DIR=$target CARGO_INSTALL_ROOT=${installed_program%/bin/pakfs} cargo install --locked --git "file://$PWD"
}

# The servers, readers and validators that the tests check pakfs against.
need_other_programs() {
  need nginx:nginx-light openssl:openssl curl:curl jq:jq zip:zip unzip:unzip script:bsdutils \
    assimp:assimp-utils ffprobe:ffmpeg node:nodejs npm:npm \
    desktop-file-validate:desktop-file-utils gio:libglib2.0-bin update-mime-database:shared-mime-info
  need_python pyuepak==0.2.8 cryptography
  [ -d "$target/npm/node_modules/gltf-validator" ] || npm install --silent --prefix "$target/npm" gltf-validator >&2
  find_other_readers
}

# Tells the tests of the readers that need_other_programs has put under the build folder, now or earlier.
find_other_readers() {
  if compgen -G "$target/venv/lib/*/site-packages/pyuepak" >/dev/null; then
    export PAKFS_PYTHON=$target/venv/bin/python
  fi
  if [ -d "$target/npm/node_modules/gltf-validator" ]; then
    export PAKFS_NODE_PATH=$target/npm/node_modules
  fi
}
