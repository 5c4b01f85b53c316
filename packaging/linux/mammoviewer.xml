<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-mammoviewer-project">
    <comment>MammoViewer project</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <glob pattern="*.mvproj"/>
  </mime-type>
</mime-info>
