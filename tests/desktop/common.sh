# shellcheck shell=bash
# What the desktop tests share.

say() { printf '%s\n' "$*" >&2; }
die() { say "FAILED: $*"; exit 1; }

# require PROGRAM:PACKAGE...
# Fails unless each program, or file with a full path, is there.
require() {
  local pair wanted missing=()
  for pair; do
    wanted=${pair%%:*}
    command -v "$wanted" >/dev/null || [[ $wanted == /* && -e $wanted ]] || missing+=("${pair#*:}")
  done
  ((${#missing[@]} == 0)) || die "install these packages first: ${missing[*]}"
}

# wait_for WHAT COMMAND...
wait_for() {
  local what=$1 deadline=$((SECONDS + 90))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || die "timed out waiting for $what"
    sleep 0.1
  done
  say "ok: $what"
}

# make_home PAKFS_BINARY
# Moves to an empty home under $scratch, with a copy of the program first on the PATH.
make_home() {
  [ -x "$1" ] || die "$1 is not a program"
  scratch=$(realpath "$(mktemp -d)")
  unset "${!XDG_@}"
  export HOME=$scratch/home XDG_RUNTIME_DIR=$scratch/run PATH=$scratch/bin:$PATH LC_ALL=C.UTF-8
  mkdir -m 700 "$HOME" "$XDG_RUNTIME_DIR" "$scratch/bin"
  cp "$1" "$scratch/bin/pakfs"
  cd "$HOME" || exit
}

mounts() { findmnt --list --noheadings --output TARGET | grep -F "$scratch/home/" | tac; }
daemons() { find /proc -mindepth 2 -maxdepth 2 -name exe -lname "$scratch/bin/pakfs" 2>/dev/null | cut -d/ -f3; }
nothing_is_left() { [ -z "$(mounts)$(daemons)" ]; }

remove_home() {
  local point
  cd / || exit
  while read -r point; do fusermount3 -uz "$point" || true; done < <(mounts)
  rm -rf --one-file-system "$scratch"
}

# texture TOP BOTTOM
# Prints a 64x64 .tf texture whose halves have these RGB565 colours, each given as four hex digits.
texture() {
  local colour i
  # An unknown word and byte, pixel type 0, one 16-bit level, no 8-bit level, the width and the height.
  printf '\0\0\0\0\0\0\1\0\x40\0\0\0\x40\0\0\0'
  for colour; do
    for ((i = 0; i < 64 * 32; i++)); do printf '%b' "\\x${colour:2}\\x${colour:0:2}"; done
  done
}
