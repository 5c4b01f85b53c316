"""The link to a server: its sockets, TLS, time-out and cancelling."""

import contextlib
import socket
import ssl
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from mammoviewer.errors import UserError
from mammoviewer.exchange.pacs.servers import Server
from mammoviewer.progress import Progress

T = TypeVar("T")


class PacsError(UserError):
    """A server could not be reached, refused, or broke off."""


class LoginRefused(PacsError):
    """The password or token is missing or wrong."""


class Link:
    """The sockets and progress of one operation on a server, which another thread can stop."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.state = (0.0, f"Connecting to {server.name}")
        self.active_at = time.monotonic()
        self._sockets: list[socket.socket] = []
        self._stopped = False

    def touch(self, *_: object) -> None:
        """Note that bytes have moved, which restarts the time-out."""
        self.active_at = time.monotonic()

    def report(self, done: float, text: str) -> None:
        self.state = (done, text)
        self.touch()

    def hold(self, connection: socket.socket) -> None:
        self._sockets = [*(held for held in self._sockets if held.fileno() >= 0), connection]
        if self._stopped:
            self.stop()

    def stop(self) -> None:
        self._stopped = True
        for connection in self._sockets:
            with contextlib.suppress(OSError):
                # SSLSocket.shutdown would first drop the encryption under the other thread.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def error(self, cause: str) -> PacsError:
        return PacsError(f"{self.server.name}: {cause}")

    def timed_out(self) -> PacsError:
        return self.error(f"timed out: no answer for {self.server.timeout:g} seconds")

    def connect(self) -> socket.socket:
        host, port = self.server.endpoint
        context = self.tls_context() if self.server.encrypted else None
        try:
            connection = socket.create_connection((host, port), self.server.timeout)
            if context:
                connection = context.wrap_socket(connection, server_hostname=host)
        except TimeoutError as error:
            raise self.timed_out() from error
        except ssl.SSLCertVerificationError as error:
            hint = "" if self.server.ca_file else "; a hospital's own authority needs its CA file"
            cause = f"its certificate is not trusted: {error.verify_message}{hint}"
            raise self.error(cause) from error
        except (ssl.SSLError, ConnectionResetError) as error:
            raise self.error(f"no TLS connection came about; is port {port} for TLS?") from error
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or "not a host name"
            raise self.error(f"cannot be reached at {host}:{port}: {cause}") from error
        self.hold(connection)
        return connection

    def tls_context(self, *, listening: bool = False) -> ssl.SSLContext:
        """A context that verifies the other side, by the system's or the given authority."""
        server = self.server
        purpose = ssl.Purpose.CLIENT_AUTH if listening else ssl.Purpose.SERVER_AUTH
        try:
            context = ssl.create_default_context(purpose, cafile=server.ca_file or None)
        except OSError as error:
            raise PacsError(f"{server.ca_file}: is missing, or no PEM certificate") from error
        context.verify_mode = ssl.CERT_REQUIRED
        if server.ca_file:
            # Python 3.13 also demands RFC 5280's form, such as key identifiers, which a hospital's
            # own authority often lacks. Signatures, dates, purposes and names are still checked.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        elif listening:
            context.load_default_certs(purpose)
        if server.certificate:
            try:
                context.load_cert_chain(server.certificate, server.key or None, password="")
            except OSError as error:
                cause = "is missing, or is no PEM certificate with an unencrypted key that fits"
                raise PacsError(f"{server.certificate}: {cause}") from error
        return context


def run_cancellable(server: Server, work: Callable[[Link], T], progress: Progress) -> T:
    """Run `work` beside this thread, which stays free to notice a cancel or a silent server.

    The time-out counts silence, so a large file on a slow line does not run into it.
    """
    link = Link(server)
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work(link))
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=run, name="PACS", daemon=True)
    progress(*link.state)
    thread.start()
    try:
        while True:
            thread.join(0.05)
            if result.done():
                return result.result()
            progress(*link.state)
            if time.monotonic() - link.active_at > server.timeout:
                raise link.timed_out()
    finally:
        link.stop()
        thread.join(2)
