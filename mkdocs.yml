# The manual. It is read from disk, so it needs no server and loads nothing from the network.
site_name: MammoViewer manual
site_dir: resources/manual

theme:
  name: material
  font: false
  logo: assets/mammoviewer.svg
  favicon: assets/mammoviewer.svg
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: black }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: black }

plugins: [search, offline]
extra:
  generator: false
  # The offline plug-in fetches a script of this name unless it is given one.
  polyfills: [assets/iframe-worker.js]
extra_css: [assets/manual.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 2 }

# The theme's source maps, and its search in other languages.
exclude_docs: |
  *.map
  assets/javascripts/lunr/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Welcome: index.md
      - install.md
      - first-reading.md
      - first-class.md
      - first-research.md
      - demo.md
  - Reading:
      - reading.md
      - worklist.md
      - findings.md
      - assistance.md
      - reporting.md
      - pacs.md
      - accuracy.md
      - models.md
  - Teaching:
      - teaching.md
      - methods.md
      - results.md
  - Data sets:
      - import.md
      - data-sets.md
      - labels.md
      - curating.md
      - export.md
  - Models:
      - batch.md
      - review.md
      - evaluation.md
      - recipes.md
      - own-networks.md
  - Reference:
      - commands.md
      - python-api.md
      - formats.md
      - dicom.md
      - burned-in-text.md
      - project-file.md
  - For developers:
      - architecture.md
      - shipped-models.md
      - benchmarks.md
