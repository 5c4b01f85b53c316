"""Runs uv on an environment, with the mirrors that the user has set for pip."""

from __future__ import annotations

import ast
import os
import subprocess
import sys
from pathlib import Path

IMPATIENT = {"UV_HTTP_RETRIES": "0", "UV_HTTP_CONNECT_TIMEOUT": "4", "UV_HTTP_TIMEOUT": "10"}
"""For a request that we can do without."""

# Each setting of pip, and the variable that tells uv the same.
_VARIABLES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
    "timeout": "UV_HTTP_TIMEOUT",
    "default-timeout": "UV_HTTP_TIMEOUT",
}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def pip_settings(python: Path) -> dict[str, str]:
    """The settings that `pip install` would use."""
    command = [python, "-X", "utf8", "-m", "pip", "config", "list"]
    listed = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8").stdout
    pairs = [line.split("=", 1) for line in listed.splitlines() if "=" in line]
    return {
        key.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")
        for key, value in pairs
        if key.startswith(section)
    }


def uv_variables(pip: dict[str, str]) -> dict[str, str]:
    """pip's settings as variables, since uv does not read them and they may hold passwords."""
    # pip trusts the system's certificates, and takes a version from whichever index has it.
    variables = {"UV_TLS_CA_STORE": "system,bundled", "UV_INDEX_STRATEGY": "unsafe-best-match"}
    for setting, variable in _VARIABLES.items():
        if value := pip.get(setting, "").strip():
            if setting in ("extra-index-url", "trusted-host"):
                value = " ".join(value.split())
            elif setting == "find-links":
                value = ",".join(value.split())
            elif variable == "UV_HTTP_TIMEOUT":
                value = str(max(1, round(float(value))))
            variables[variable] = value
    return variables


class Uv:
    """The uv inside an environment. It works in the checkout, whose `[tool.uv]` it must read."""

    def __init__(self, python: Path, checkout: Path, cache: Path) -> None:
        self.python, self.checkout = python, checkout
        pip = pip_settings(python)
        self.variables = uv_variables(pip) | {"UV_CACHE_DIR": str(cache)} | dict(os.environ)
        # Left set, it would send every step to PyTorch's index, and none could fall back.
        self.variables.pop("UV_TORCH_BACKEND", None)
        no_index = pip.get("no-index", "").lower() in ("1", "true", "yes", "on")
        self.sources = ["--no-index"] if no_index else []

    def run(
        self, *arguments: str, text: str = "", quiet: bool = False, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        """`text` is uv's input. Its progress shows unless `quiet`."""
        return subprocess.run(
            [self.python.with_name("uv" + self.python.suffix), *arguments],
            cwd=self.checkout,
            env=self.variables | variables,
            input=text,
            encoding="utf-8",
            errors="replace",
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if quiet else None,
        )

    def install(self, *arguments: str, **options) -> subprocess.CompletedProcess[str]:
        command = ("pip", "install", "--python", str(self.python), *self.sources)
        return self.run(*command, *arguments, **options)

    def uninstall(self, *names: str) -> None:
        self.run("pip", "uninstall", "--python", str(self.python), *names)
