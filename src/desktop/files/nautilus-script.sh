#!/bin/sh
# Nautilus runs this in the folder that it shows, with the names that are selected there.
# A bare name that starts with @ or - would not be taken for a path.
for name; do
  shift
  case $name in
    /*) set -- "$@" "$name" ;;
    *) set -- "$@" "$PWD/$name" ;;
  esac
done
exec @PROGRAM@ @COMMAND@ "${@:-$PWD}"
