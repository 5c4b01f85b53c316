#!/bin/sh
# Gives the bundle, where it lies, a launcher entry and file associations for this user.
# With --remove, takes them away again.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
share=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$share/applications/mammoviewer.desktop
icon=$share/icons/hicolor/256x256/apps/mammoviewer.png
types=$share/mime/packages/mammoviewer.xml

if [ "${1:-}" = --remove ]; then
    rm -f "$entry" "$icon" "$types"
else
    install -D -m 644 "$here/_internal/mammoviewer/resources/icons/mammoviewer.png" "$icon"
    install -D -m 644 "$here/mammoviewer.xml" "$types"
    mkdir -p "$share/applications"
    quoted=$(printf %s "$here/mammoviewer" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')
    { grep -v '^Exec=' "$here/mammoviewer.desktop"; printf 'Exec="%s" %%F\n' "$quoted"; } > "$entry"
    echo "MammoViewer is now in your launcher, and under Open With for DICOM files."
fi
if command -v update-mime-database > /dev/null; then update-mime-database "$share/mime"; fi
if command -v update-desktop-database > /dev/null; then update-desktop-database "$share/applications"; fi
