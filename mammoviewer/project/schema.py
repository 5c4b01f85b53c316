"""The project file's tables. docs/project-file.md describes them."""

PROJECT_SUFFIX = ".mvproj"
APPLICATION_ID = 0x4D565052  # "MVPR"
VERSION = 5
FIRST_WITH_STUDIES = 3
FIRST_WITH_WORKLIST = 4

TABLES = """
CREATE TABLE images (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL UNIQUE,
    path TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    name TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    study_uid TEXT NOT NULL,
    instance_uid TEXT NOT NULL,
    split TEXT NOT NULL DEFAULT '',
    header TEXT NOT NULL
);
CREATE INDEX images_by_path ON images (path);
CREATE INDEX images_by_patient ON images (patient_id);
CREATE INDEX images_by_study ON images (study_uid);
CREATE INDEX images_by_instance ON images (instance_uid);

-- Other files with the same bytes as an image, and what was said of them when they were added.
CREATE TABLE copies (
    image_id INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    path TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    split TEXT NOT NULL,
    PRIMARY KEY (image_id, path)
);

CREATE TABLE readers (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL
);

CREATE TABLE readings (
    id INTEGER PRIMARY KEY,
    image_id INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    reader_id TEXT NOT NULL REFERENCES readers,
    round INTEGER NOT NULL,
    summary TEXT NOT NULL,
    UNIQUE (image_id, reader_id, round)
);
CREATE INDEX readings_by_reader ON readings (reader_id, image_id);

CREATE TABLE findings (
    reading_id INTEGER NOT NULL REFERENCES readings ON DELETE CASCADE,
    id TEXT NOT NULL,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,
    pathology TEXT NOT NULL,
    data TEXT NOT NULL,
    UNIQUE (reading_id, id)
);

-- Every state that a finding or a summary has had. finding_id is NULL for the summary,
-- and data is NULL for a removal.
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY,
    reading_id INTEGER NOT NULL REFERENCES readings ON DELETE CASCADE,
    finding_id TEXT,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    action TEXT NOT NULL,
    data TEXT
);
CREATE INDEX revisions_by_finding ON revisions (reading_id, finding_id);

-- JSON documents of any other kind. One that names an image goes when the image goes.
CREATE TABLE records (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    image_id INTEGER REFERENCES images ON DELETE CASCADE,
    data TEXT NOT NULL,
    UNIQUE (kind, key)
);
CREATE INDEX records_by_image ON records (image_id, kind);

CREATE TABLE remarks (
    image_id INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    reader_id TEXT NOT NULL REFERENCES readers,
    flagged INTEGER NOT NULL,
    comment TEXT NOT NULL,
    PRIMARY KEY (image_id, reader_id)
);

CREATE TABLE problems (
    image_id INTEGER NOT NULL REFERENCES images ON DELETE CASCADE,
    rule TEXT NOT NULL,
    text TEXT NOT NULL,
    reader_id TEXT NOT NULL,
    finding_id TEXT NOT NULL,
    other_id INTEGER REFERENCES images ON DELETE CASCADE,
    dismissed INTEGER NOT NULL,
    UNIQUE (image_id, rule, text, reader_id, finding_id)
);
CREATE INDEX problems_by_other ON problems (other_id);

-- The worklist's index: see columns.py and index.py.
CREATE TABLE columns (
    name TEXT NOT NULL,
    block INTEGER NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (name, block)
);
CREATE VIRTUAL TABLE search USING fts5 (names, said, tokenize = 'trigram');
"""

# Derived from the images: see study_index.py. A patient's or a study's id is its first image's.
STUDY_TABLES = """
CREATE TABLE {where}.patients (
    id INTEGER PRIMARY KEY,
    family TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    issuer TEXT NOT NULL,
    name TEXT NOT NULL
);
CREATE INDEX {where}.patients_by_family ON patients (family);

CREATE TABLE {where}.studies (
    id INTEGER PRIMARY KEY,
    patient INTEGER NOT NULL REFERENCES patients ON DELETE CASCADE,
    uid TEXT NOT NULL,
    date TEXT NOT NULL,
    latest INTEGER NOT NULL,
    priors INTEGER NOT NULL
);
CREATE INDEX {where}.studies_by_patient ON studies (patient);

CREATE TABLE {where}.study_images (
    image_id INTEGER PRIMARY KEY,
    study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE
);
CREATE INDEX {where}.study_images_by_study ON study_images (study);
"""

# Derived from the studies, readings and reports: see study_columns.py.
WORKLIST_TABLES = """
CREATE TABLE {where}.study_columns (
    name TEXT NOT NULL,
    block INTEGER NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (name, block)
);

CREATE TABLE {where}.study_names (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL
);
CREATE INDEX {where}.study_names_by_key ON study_names (key);
"""

# Derived from the records of own columns: see own_index.py.
OWN_COLUMN_TABLES = """
CREATE TABLE own_columns (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL
);

CREATE TABLE own_cells (
    image_id INTEGER NOT NULL,
    column_id INTEGER NOT NULL,
    type INTEGER NOT NULL,
    value NOT NULL,
    PRIMARY KEY (image_id, column_id, type, value)
) WITHOUT ROWID;
CREATE INDEX own_cells_by_value ON own_cells (column_id, type, value);

CREATE VIRTUAL TABLE own_search USING fts5 (cells, tokenize = 'trigram');
"""
