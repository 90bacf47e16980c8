#!/bin/sh
# On Debian and its relatives, unpack dlib's landmark weights from the libdlib-data package into a virtual
# environment. It needs no root and changes nothing outside that folder. Elsewhere, or if it fails, it does nothing,
# and the weights come from dlib's own release.
name=shape_predictor_68_face_landmarks.dat
folder=$1/share/dlib
if [ -n "${REENACT_MODELS:-}" ] || [ -f "$folder/$name" ] || [ -f "/usr/share/dlib/$name" ]; then exit 0; fi
command -v apt-get >/dev/null || exit 0

echo "Fetching dlib's landmark weights from the libdlib-data package."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/cache" "$folder"
apt() { apt-get -qq -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)" "$@"; }
apt update # one unreachable source need not stop the download
(cd "$work" && apt download libdlib-data && dpkg -x libdlib-data_*.deb unpacked) &&
  mv "$work/unpacked/usr/share/dlib/$name" "$folder/$name.partial" && mv "$folder/$name.partial" "$folder/$name"
exit 0
