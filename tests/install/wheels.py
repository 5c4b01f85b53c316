"""Writes a tiny wheel, with the standard library alone."""

import base64
import hashlib
import zipfile

_WHEEL = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_wheel(index, name, version, needs=(), files=None):
    stem = f"{name.replace('-', '_')}-{version}"
    facts = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {n}" for n in needs)]
    files = (files or {f"{name.replace('-', '_')}.py": f"version = {version!r}\n".encode()}) | {
        f"{stem}.dist-info/METADATA": "\n".join(["Metadata-Version: 2.1", *facts, ""]).encode(),
        f"{stem}.dist-info/WHEEL": _WHEEL,
    }
    digests = {
        path: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        for path, data in files.items()
    }
    record = [f"{path},sha256={digests[path]},{len(data)}\n" for path, data in files.items()]
    files[f"{stem}.dist-info/RECORD"] = "".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode()
    (index / name).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(index / name / f"{stem}-py3-none-any.whl", "w") as wheel:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100755 << 16
            wheel.writestr(entry, data)
