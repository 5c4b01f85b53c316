name: Test and bundle

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  MAMMOVIEWER_TORCH: cpu

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        # The real mammograms are not in the repository, and the tests' DICOM tools are Debian's.
        # The tests that need what a runner is without are skipped, and the log lists them.
        include:
          - { system: ubuntu-24.04, python: "3.11", without: data }
          - { system: ubuntu-24.04, python: "3.14", without: data }
          - { system: windows-2025, python: "3.13", without: data tools }
          - { system: macos-15, python: "3.13", without: data tools }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 120
    env:
      MAMMOVIEWER_CI_WITHOUT: ${{ matrix.without }}
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install Qt's libraries and actionlint
        if: runner.os == 'Linux'
        run: |
          sudo python3 packaging/qt_libraries.py
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      - name: Tests, lint, types and the installed wheel
        if: runner.os == 'Linux'
        run: bash .ci/run -q -rs -n auto
      - name: Tests
        if: runner.os != 'Linux'
        run: python packaging/check.py -q -rs -n auto

  bundle:
    strategy:
      fail-fast: false
      matrix:
        # A Linux bundle runs only on systems as new as the one that built it.
        system: [ubuntu-22.04, windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install Qt's libraries
        if: runner.os == 'Linux'
        run: sudo python3 packaging/qt_libraries.py
      - run: python packaging/bundle.py
      - run: python packaging/check_bundle.py
      # An archive keeps the links and the right to execute, which an artifact would lose.
      - name: Pack for Linux
        if: runner.os == 'Linux'
        run: tar -C dist -czf dist/MammoViewer-linux.tar.gz MammoViewer
      - name: Pack for macOS
        if: runner.os == 'macOS'
        run: tar -C dist -czf dist/MammoViewer-macos.tar.gz MammoViewer.app LICENSE NOTICE.md THIRD-PARTY-LICENCES.txt
      - name: Make the installer for Windows
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          choco install innosetup --yes --no-progress
          & "${env:ProgramFiles(x86)}\Inno Setup 6\ISCC.exe" packaging\windows\mammoviewer.iss
      - uses: actions/upload-artifact@v5
        with:
          name: MammoViewer-${{ runner.os }}
          path: dist/MammoViewer-*
          if-no-files-found: error
