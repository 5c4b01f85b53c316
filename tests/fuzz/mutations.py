"""Ways to damage a file: as bytes, and as the structure that its format has."""

import copy
import gzip
import io
import json
import re
import sqlite3
import struct
import tomllib
import zipfile
import zlib
from contextlib import closing, suppress
from xml.etree import ElementTree

import pydicom
import tomli_w

from mammoviewer.models.model_file import header_checksum

NUMBERS = (0, 1, -1, 2, 3, 255, 256, 4096, 65535, 2**31 - 1, 2**32, 10**30, 0.5, -1e-9, 1e308)
WORDS = ("", " ", "nan", "inf", "-", "=1+1", "../x", "/", "\0", "é²٣", "%s{0}", '"', "9" * 5000)
VALUES = (*NUMBERS, *WORDS, None, True, float("nan"), float("inf"), [], {}, [[]], [0] * 7, {"a": 1})


def raw(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 5))):
        # Headers come first, so half of the damage goes there.
        at = rng.randrange(min(len(data), rng.choice((1500, len(data)))) + 1)
        span = rng.choice((1, 2, 4, 40))
        match rng.randrange(6):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + span]
            case 2:
                data[at:at] = data[at : at + span] * rng.choice((1, 2000))
            case 3:
                data[at : at + span] = rng.choice((b"\0", b"\xff", b"\x7f")) * span
            case _:
                data[at : at + span] = rng.randbytes(span)
    return bytes(data)


def words(data, rng):
    parts = re.split(r"([\w.+-]+)", data.decode("latin-1"))
    for _ in range(rng.choice((1, 1, 3))):
        at = rng.randrange(len(parts))
        other = str(rng.choice((*NUMBERS, *WORDS, "\ud800".encode(errors="surrogatepass"))))
        parts[at] = rng.choice((other.encode().decode("latin-1"),) * 2 + (rng.choice(parts),))
    return "".join(parts).encode("latin-1")


def tree(root, rng):
    """Replace, drop or repeat one node of parsed JSON or TOML."""
    root = node = [copy.deepcopy(root)]
    key = 0
    while isinstance(node[key], dict | list) and node[key] and rng.random() < 0.9:
        node = node[key]
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    chance = rng.random()
    if chance < 0.15 and node is not root:
        del node[key]
    elif chance < 0.25 and isinstance(node[key], list):
        node[key] *= 3
    else:
        like = NUMBERS if isinstance(node[key], int | float) and chance < 0.7 else VALUES
        node[key] = rng.choice((*like, "\ud800"))
    return root[0]


def json_tree(data, rng):
    return json.dumps(tree(json.loads(data), rng)).encode()


def toml_tree(data, rng):
    with suppress(TypeError, AttributeError, UnicodeError):
        return tomli_w.dumps(tree(tomllib.loads(data.decode()), rng)).encode()
    return words(data, rng)


def xml_tree(data, rng):
    """Drop or repeat one element, or replace its text or an attribute."""
    root = ElementTree.fromstring(data)
    parent, node = rng.choice([(p, n) for p in root.iter() for n in p] or [(root, root)])
    value = str(rng.choice((*NUMBERS, *WORDS))).replace("\0", "")
    match rng.randrange(5):
        case 0 if node is not root:
            parent.remove(node)
        case 1 if node is not root:
            parent.append(node)
        case 2 | 3 if node.attrib:
            node.set(rng.choice(list(node.attrib)), value)
        case _:
            node.text = value
    return ElementTree.tostring(root)


def xml(data, rng):
    return rng.choice((xml_tree, words))(data, rng)


def ini_values(data, rng):
    """Many at once, as each case opens a window."""

    def other(line):
        value = str(rng.choice((*NUMBERS, *WORDS, "a, b", "@Invalid()"))).encode()
        return line[1] + value if rng.random() < 0.3 else line[0]

    return re.sub(rb"(?m)^(.*?=).*$", other, data)


def zipped(data, rng):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
        names = old.namelist()
        chosen = rng.choice([*names, *[name for name in names if "sheet1" in name] * 8])
        for name in names:
            damage = xml if name.endswith(".xml") else raw
            new.writestr(name, damage(old.read(name), rng) if name == chosen else old.read(name))
    return out.getvalue()


def gzipped(data, rng):
    return gzip.compress(raw(gzip.decompress(data), rng))


def onnx_graph(data, rng):
    """Change a node, a constant, or the stated shape or type of an input or an output."""
    import onnx  # Deferred: only one target needs it.

    model = onnx.load_from_string(data)
    node, end = rng.choice(model.graph.node), rng.choice((*model.graph.input, *model.graph.output))
    constants = [a.t for each in model.graph.node for a in each.attribute if a.t.raw_data]
    match rng.randrange(6):
        case 0:
            node.op_type = rng.choice(("Add", "Div", "Pow", "Log", "Sqrt", "Shape", "Identity"))
        case 1:
            model.graph.output[0].name = node.output[0]
            model.graph.output[0].ClearField("type")
        case 2 if dimensions := end.type.tensor_type.shape.dim:
            rng.choice(dimensions).dim_value = rng.choice((0, 1, -1, 2, 3, 7, 65535, 2**32))
        case 3:
            end.type.tensor_type.elem_type = rng.randrange(17)
        case _:
            constant = rng.choice((*constants, *model.graph.initializer))
            filling = rng.choice((b"\0", b"\xff", b"\x7f", rng.randbytes(1)))
            constant.raw_data = filling * len(constant.raw_data)
    return model.SerializeToString()


def png_header(data, rng):
    """With a right checksum, so that the decoder goes on."""
    header = bytearray(data[12:29])
    at = rng.choice((4, 8, 12))
    size = struct.pack(">I", rng.choice((0, 1, 9000, 65535, 2**31 - 1)))
    header[at : at + 4] = size if at < 12 else bytes(rng.choice((0, 1, 2, 3, 6, 16)) for _ in size)
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def dicom_element(data, rng):
    dataset = pydicom.dcmread(io.BytesIO(data), force=True)
    pydicom.config.settings.writing_validation_mode = pydicom.config.IGNORE
    for _ in range(rng.choice((1, 1, 2, 4))):
        found = []
        dataset.walk(lambda owner, element, found=found: found.append((owner, element)))
        owner, element = rng.choice(found)
        with suppress(Exception):
            if rng.random() < 0.2:
                del owner[element.tag]
            elif element.VR == "SQ":
                element.value = list(element.value) * rng.choice((0, 2))
            elif isinstance(element.value, bytes):
                damage = json_tree if element.value.startswith(b"{") else raw
                element.value = damage(element.value, rng)
            elif element.VM > 1 and rng.random() < 0.6:
                element.value = tree(list(element.value), rng)
            else:
                value = rng.choice(VALUES)
                element.value = value if element.VR in ("US", "SS", "UL", "FL") else str(value)
    out = io.BytesIO()
    try:
        dataset.save_as(out)
    except Exception:
        return raw(data, rng)
    return out.getvalue()


def model_card(data, rng):
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:end])
    metadata = header["__metadata__"]
    if rng.random() < 0.7:
        facts = tree(json.loads(metadata["mammoviewer"]), rng)
        if isinstance(facts, dict) and "arrays_checksum" in facts and rng.random() < 0.8:
            facts["checksum"] = header_checksum(facts)  # Or nothing would get past it.
        metadata["mammoviewer"] = json.dumps(facts)
    else:
        name = rng.choice([name for name in header if name != "__metadata__"])
        match rng.randrange(3):
            case 0:
                header[name + "x"] = header.pop(name)
            case 1:
                header[name]["shape"] = rng.choice(
                    ([*header[name]["shape"], 1], header[name]["shape"][::-1])
                )
            case _:
                at = end + header[name]["data_offsets"][0]
                data = data[:at] + rng.choice((b"\xff" * 8, b"\x7f" * 8)) + data[at + 8 :]
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data[end:]


def database_cell(data, rng):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.deserialize(data)
        tables = ("images", "readers", "readings", "findings", "revisions", "remarks")
        table = rng.choice((*tables, *["records"] * 4))
        cursor = database.execute(f"SELECT rowid, * FROM {table}")
        row, at = rng.choice(cursor.fetchall()), rng.randrange(1, len(cursor.description))
        value = rng.choice((*NUMBERS[:10], *WORDS))
        if "data" in (names := [column[0] for column in cursor.description]) and rng.random() < 0.6:
            at = names.index("data")
        if str(row[at]).startswith("{"):
            value = json_tree(row[at], rng).decode()
        with suppress(sqlite3.Error):
            database.execute(f"UPDATE {table} SET {names[at]} = ? WHERE rowid = ?", (value, row[0]))
        return database.serialize()


_STRUCTURED = {
    **dict.fromkeys((".json", ".geojson"), json_tree),
    ".toml": toml_tree,
    ".xml": xml,
    ".ini": ini_values,
    **dict.fromkeys((".xlsx", ".zip", ".pt"), zipped),
    ".gz": gzipped,
    ".onnx": onnx_graph,
    ".png": png_header,
    **dict.fromkeys((".dcm", ""), dicom_element),
    ".mvmodel": model_card,
    ".mvproj": database_cell,
    **dict.fromkeys((".jpg", ".tif", ".roi", ".nii"), raw),
}


def damaged(data, suffix, rng):
    return (raw if rng.random() < 0.3 else _STRUCTURED.get(suffix, words))(data, rng)
