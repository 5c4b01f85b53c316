"""The archives that the user has set up. Their file never holds a password."""

import ipaddress
import re
import tomllib
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

import msgspec
import tomli_w

from mammoviewer import locations
from mammoviewer.errors import UserError
from mammoviewer.files import writing

PASSWORD_VARIABLE = "MAMMOVIEWER_PACS_PASSWORD"
_AE_TITLE = re.compile(r"(?! *$)[ -\[\]-~]{1,16}")
_VERSION = 1


@dataclass(frozen=True)
class Server:
    """The address and settings of an archive."""

    name: str
    address: str
    """`host:port` for DIMSE, or the URL of a DICOMweb service."""
    ae_title: str = ""
    own_ae_title: str = "MAMMOVIEWER"
    tls: bool = False
    """For DIMSE. A URL says so itself."""
    move_port: int = 0
    """If set, retrieve by C-MOVE and listen here meanwhile; otherwise by C-GET."""
    user: str = ""
    token: bool = False
    """The password is a bearer token."""
    ca_file: str = ""
    certificate: str = ""
    key: str = ""
    timeout: float = 30.0
    password: str = field(default="", repr=False, compare=False)

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise UserError(f"{self.name or 'The server'}: {fault}")

    @property
    def web(self) -> bool:
        return "://" in self.address

    @property
    def url(self) -> SplitResult:
        return urlsplit(self.address if self.web else f"//{self.address}")

    @property
    def encrypted(self) -> bool:
        return self.url.scheme == "https" if self.web else self.tls

    @property
    def endpoint(self) -> tuple[str, int]:
        return self.url.hostname or "", self.url.port or (443 if self.encrypted else 80)

    @property
    def needs_password(self) -> bool:
        return bool(self.user or self.token)

    @property
    def password_prompt(self) -> str:
        return f"Token for {self.name}" if self.token else f"Password of {self.user} at {self.name}"

    @property
    def destination(self) -> str:
        where = self.address if self.web else f"{self.ae_title} at {self.address}"
        return f"{self.name} ({where}, {'TLS' if self.encrypted else 'not encrypted'})"

    def _fault(self) -> str:
        if not self.name.strip():
            return "needs a name"
        if "@" in self.address:
            return "the address must not hold a user or a password"
        try:
            url = self.url
            sound = url.hostname and (url.port or self.web) and re.fullmatch("[!-~]+", self.address)
        except ValueError:
            sound = None
        if not sound or url.query or url.fragment or (url.path and not self.web):
            return "the address must be host:port, or a URL such as https://host/dicom-web"
        if not 0 < self.timeout <= 3600:
            return "the time-out must be above 0 and at most 3600 seconds"
        if (self.ca_file or self.certificate or self.tls) and not self.encrypted:
            return "certificates need TLS, or an https address"
        return self._web_fault() if self.web else self._dimse_fault()

    def _web_fault(self) -> str:
        if self.url.scheme not in ("http", "https"):
            return "a URL must start with https:// or http://"
        if self.needs_password and not self.encrypted and not _is_local(self.endpoint[0]):
            return "a password would travel unencrypted; use an https address"
        return ""

    def _dimse_fault(self) -> str:
        if not all(map(_AE_TITLE.fullmatch, (self.ae_title, self.own_ae_title))):
            return "DIMSE needs the server's AE title and ours, each of 1 to 16 ASCII characters"
        if self.needs_password:
            return "a user or a token is for DICOMweb only"
        if not 0 <= self.move_port <= 65535:
            return "the port for C-MOVE must be from 1 to 65535"
        if self.move_port and self.tls and not self.certificate:
            return "C-MOVE over TLS needs a certificate of our own"
        return ""


def servers_file() -> Path:
    return locations.config_folder() / "pacs.toml"


def load_servers() -> dict[str, Server]:
    path = servers_file()
    if not path.exists():
        return {}
    try:
        data = tomllib.loads(path.read_text("utf-8-sig"))
        if data.get("version", _VERSION) > _VERSION:
            raise UserError(f"{path}: was written by a newer MammoViewer")
        return {name: _server(path, name, table) for name, table in data.get("servers", {}).items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(f"{path}: is not a list of servers: {error}") from error


def save_servers(servers: dict[str, Server]) -> None:
    tables = {
        name: {key: value for key, value in asdict(server).items() if value and key in _SETTINGS}
        for name, server in servers.items()
    }
    with writing(servers_file()) as scratch:
        scratch.write_text(tomli_w.dumps({"version": _VERSION, "servers": tables}), "utf-8")


def server_named(name: str) -> Server:
    servers = load_servers()
    folded = {key.casefold(): server for key, server in servers.items()}
    if server := servers.get(name) or folded.get(name.casefold()):
        return server
    raise UserError(
        f"{servers_file()}: has no server {name}; it has: {', '.join(servers) or 'none'}"
    )


_SETTINGS = {item.name for item in fields(Server)} - {"name", "password"}


def _server(path: Path, name: str, table: dict[str, object]) -> Server:
    if "password" in table:
        raise UserError(f"{path}: holds a password for {name}; remove it, it is asked for")
    if unknown := table.keys() - _SETTINGS:
        raise UserError(f"{path}: {name} has an unknown setting, {min(unknown)}")
    try:
        return msgspec.convert({"name": name, **table}, Server)
    except msgspec.ValidationError as error:
        cause = f"a setting of {name} is missing or not of the right type"
        raise UserError(f"{path}: {cause}: {error}") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
