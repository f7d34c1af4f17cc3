# shellcheck shell=bash
# A private desktop under $scratch, and the means to look at it and click on it.

widgets=$(realpath "$(dirname "${BASH_SOURCE[0]}")/widgets")

launch() { "$@" >>"${scratch:?}/session.log" 2>&1 & }

start_session() {
  unset WAYLAND_DISPLAY SESSION_MANAGER NO_AT_BRIDGE AT_SPI_BUS_ADDRESS GTK_THEME GDK_SCALE LANGUAGE
  export XDG_CURRENT_DESKTOP=XFCE GVFS_DISABLE_FUSE=1 GSETTINGS_BACKEND=memory
  # Without a system bus, the machine's own disks stay out of the side pane.
  export DBUS_SYSTEM_BUS_ADDRESS=unix:path=$scratch/no-system-bus
  launch Xvfb -displayfd 3 -screen 0 1024x768x24 -nolisten tcp -noreset 3>"$scratch/display"
  wait_for 'the X server' test -s "$scratch/display"
  DISPLAY=:$(<"$scratch/display")
  export DISPLAY DBUS_SESSION_BUS_ADDRESS=unix:path=$XDG_RUNTIME_DIR/bus
  launch dbus-daemon --session --nofork --address="$DBUS_SESSION_BUS_ADDRESS" --print-address=3 3>"$scratch/bus"
  wait_for 'the session bus' test -s "$scratch/bus"
  launch openbox --startup "touch $scratch/openbox"
  wait_for 'the window manager' test -e "$scratch/openbox"
}

# What the bus started ends with the bus.
stop_session() {
  jobs -p | xargs -r kill 2>/dev/null || true
  wait
}

# shown APPLICATION ROLE PATTERN
# Finds a widget by its text, and sets $left, $right and $middle to where it is.
shown() {
  local text
  # A widget may go while the list is being made; the caller then asks again.
  while IFS=$'\t' read -r left right middle text; do
    # shellcheck disable=SC2053 # a pattern is meant
    [[ $text != $3 ]] || return 0
  done <<<"$("$widgets" "$1" "$2" 2>>"$scratch/session.log")"
  return 1
}

literal() { printf '%q' "$1"; }
active_title_has() { [[ $(xdotool getactivewindow getwindowname 2>/dev/null) == *"$1"* ]]; }

# point_at ROLE NAME
# Moves the mouse to something in Thunar.
point_at() {
  wait_for "Thunar shows $2" shown thunar "$1" "$(literal "$2")"
  xdotool mousemove $(((left + right) / 2)) "$middle"
}

double_click() {
  point_at 'table cell' "$1"
  xdotool click --repeat 2 --delay 20 1
}

choose_in_menu_of() {
  point_at 'table cell' "$1"
  xdotool click 3
  point_at 'menu item' "$2"
  xdotool click 1
}

# Uses the menu of the folder that the window shows, below its last file.
choose_in_menu_of_window() {
  xdotool mousemove --window "$(xdotool getactivewindow)" 700 380 click 3
  point_at 'menu item' "$1"
  screenshot menu-of-mount
  xdotool click 1
}

# Presses a button in a dialog. One that has only just appeared may miss a click.
press() {
  wait_for "the button $1" shown zenity 'push button' "$1"
  wait_for 'the end of the dialog' is_gone_after_a_click "$1"
}

is_gone_after_a_click() {
  shown zenity 'push button' "$1" || return 0
  xdotool mousemove $(((left + right) / 2)) "$middle" click 1
  return 1
}

# Notifications may cover a dialog.
close_notifications() {
  local id
  for id in {1..9}; do
    gdbus call --session --dest org.freedesktop.Notifications --object-path /org/freedesktop/Notifications \
      --method org.freedesktop.Notifications.CloseNotification "$id" &>/dev/null || true
  done
}

# Presses the eject button, which follows the mount's name in the side pane.
eject() {
  wait_for 'the mount in the side pane' shown thunar 'table cell' "$(literal "$1")"
  xdotool mousemove $((right + 10)) "$middle" click 1
  wait_for 'the end of the mount and its daemon' nothing_is_left
}

# Brings up the window with this title.
go_to() {
  xdotool search --onlyvisible --name "^$1" windowactivate
  wait_for "the $1 window" active_title_has "$1"
}

# window_shows COUNT COLOUR...
# Whether the active window has at least COUNT pixels of each colour, given as RRGGBB.
window_shows() {
  local least=$1 colour histogram count
  shift
  histogram=$(import -silent -window "$(xdotool getactivewindow)" -depth 8 -format %c histogram:info:-) || return 1
  for colour; do
    count=$(sed -n "s/^ *\([0-9]*\):.* #$colour .*/\1/p" <<<"$histogram")
    ((${count:-0} >= least)) || return 1
  done
}
