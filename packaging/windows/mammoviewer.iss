; Inno Setup script that turns dist\MammoViewer into an installer. Untested.
#define Version "0.7.0"

[Setup]
AppName=MammoViewer
AppVersion={#Version}
DefaultDirName={autopf}\MammoViewer
PrivilegesRequired=lowest
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
LicenseFile=..\..\LICENSE
OutputDir=..\..\dist
OutputBaseFilename=MammoViewer-{#Version}-setup

[Files]
Source: "..\..\dist\MammoViewer\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\MammoViewer"; Filename: "{app}\mammoviewer.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\MammoViewer.File"; ValueType: string; ValueData: "MammoViewer file"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\MammoViewer.File\shell\open\command"; ValueType: string; ValueData: """{app}\mammoviewer.exe"" ""%1"""
Root: HKA; Subkey: "Software\Classes\.dcm\OpenWithProgids"; ValueType: string; ValueName: "MammoViewer.File"; ValueData: ""; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.mvproj\OpenWithProgids"; ValueType: string; ValueName: "MammoViewer.File"; ValueData: ""; Flags: uninsdeletevalue
