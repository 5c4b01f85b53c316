"""A real Orthanc on loopback, phantom studies to put in it, and a line that can be cut."""

import base64
import contextlib
import http.client
import http.server
import json
import math
import os
import select
import shutil
import socket
import subprocess
import threading
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from mammoviewer.exchange.pacs.servers import Server
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from tests.needs import lacking

PLUGIN = "/usr/share/orthanc/plugins/libOrthancDicomWeb.so"
USER, PASSWORD = "reader", "s3cret-wörd"

# This Orthanc has no setting for the address that it listens on.
LOOPBACK_ONLY = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netinet/in.h>
int bind(int fd, const struct sockaddr *address, socklen_t size) {
    int (*real)(int, const struct sockaddr *, socklen_t) = dlsym(RTLD_NEXT, "bind");
    if (address->sa_family != AF_INET) return real(fd, address, size);
    struct sockaddr_in local = *(const struct sockaddr_in *)address;
    local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return real(fd, (struct sockaddr *)&local, size);
}
"""


def tool(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not found:
        lacking("tools", f"{name} is not installed")
    return found


def validation_errors(path):
    result = subprocess.run([tool("dciodvfy"), path], capture_output=True, errors="replace")
    assert result.stderr.strip(), "dciodvfy names at least the kind of object"
    return [line for line in result.stderr.splitlines() if "Error" in line]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@cache
def _phantom(side, view):
    lesions = (Lesion("round", 0.5, 0.2, 11),)
    return draw_phantom(side=side, view=view, lesions=lesions, shape=(384, 312)).image


def write_study(folder, patient="P1", date="20260312", **attributes):
    """RCC, LCC, RMLO and LMLO, each of 312 x 384 pixels."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for view in ("CC", "MLO"):
        for side in "RL":
            dataset = phantom_dataset(_phantom(side, view), patient=patient, date=date)
            dataset.update({"SpecificCharacterSet": "ISO_IR 192", **attributes})
            paths.append(folder / f"{patient}-{date}-{side}{view}.dcm")
            dataset.save_as(paths[-1], enforce_file_format=True)
    return paths


class Orthanc:
    def __init__(self, folder, **settings):
        program, shim = tool("Orthanc"), folder / "loopback.so"
        if not Path(PLUGIN).exists():
            tool("the DICOMweb plug-in of Orthanc")
        build = [tool("cc"), "-shared", "-fPIC", "-o", shim, "-xc", "-", "-ldl"]
        subprocess.run(build, input=LOOPBACK_ONLY, text=True, check=True)
        self.http_port, self.dicom_port, self.move_port = free_port(), free_port(), free_port()
        tls = settings.get("DicomTlsEnabled", False)
        peer = {"AET": "MAMMOVIEWER", "Host": "127.0.0.1", "Port": self.move_port}
        defaults = {
            "StorageDirectory": str(folder / "store"),
            "IndexDirectory": str(folder / "store"),
            "HttpPort": self.http_port,
            "DicomPort": self.dicom_port,
            "DicomAet": "ARCHIVE",
            "DicomCheckCalledAet": True,
            "DicomModalities": {"viewer": peer | {"UseDicomTls": tls}},
            "AuthenticationEnabled": True,
            "RegisteredUsers": {USER: PASSWORD},
            "DefaultEncoding": "Utf8",
            "SyncStorageArea": False,
            "HttpThreadsCount": 4,
            "Plugins": [PLUGIN],
        }
        (folder / "orthanc.json").write_text(json.dumps(defaults | settings))
        self.dimse = Server("archive", f"127.0.0.1:{self.dicom_port}", "ARCHIVE")
        self.move = replace(self.dimse, move_port=self.move_port)
        address = f"http://127.0.0.1:{self.http_port}/dicom-web"
        self.web = Server("archive", address, user=USER, password=PASSWORD)
        with (folder / "orthanc.log").open("w") as log:
            self._process = subprocess.Popen(
                [program, folder / "orthanc.json"], stderr=log, env={"LD_PRELOAD": str(shim)}
            )
        deadline = time.monotonic() + 120
        while "Orthanc has started" not in (said := (folder / "orthanc.log").read_text()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.close()
                pytest.fail(said)
            time.sleep(0.1)

    def call(self, method, path, body=None):
        """Orthanc's own REST interface, which shares no code with what is tested."""
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.http_port)) as line:
            line.request(method, path, body, {"Authorization": f"Basic {login}"})
            return json.load(line.getresponse())

    def put(self, paths):
        for path in paths:
            assert "ID" in self.call("POST", "/instances", path.read_bytes())

    def modalities(self, patient):
        query = {"Level": "Series", "Query": {"PatientID": patient}, "Expand": True}
        series = self.call("POST", "/tools/find", json.dumps(query))
        return sorted(one["MainDicomTags"]["Modality"] for one in series)

    def close(self):
        self._process.kill()
        self._process.wait()


@pytest.fixture(scope="session")
def orthanc(tmp_path_factory):
    with contextlib.closing(Orthanc(tmp_path_factory.mktemp("orthanc"))) as archive:
        yield archive


@contextlib.contextmanager
def relayed(server, *, after=math.inf, stall=False, upstream=False, tls=None):
    """The server behind a relay that adds TLS, or cuts or stalls the line after so many bytes."""
    listener, sockets, passed = socket.create_server(("127.0.0.1", 0)), [], 0

    def relay(near, far):
        nonlocal passed
        with contextlib.suppress(OSError, ValueError):
            while passed <= after:
                source = select.select([near, far], [], [])[0][0]
                data = source.recv(16384)
                if not data:
                    break
                passed += len(data) * ((source is near) == upstream)
                (far if source is near else near).sendall(data)
        for end in () if stall and passed > after else (near, far):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                near = listener.accept()[0]
                try:
                    near = tls.wrap_socket(near, server_side=True) if tls else near
                except OSError:
                    continue
                far = socket.create_connection(server.endpoint)
                sockets.extend((near, far))
                threading.Thread(target=relay, args=(near, far), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    ports = (f":{server.endpoint[1]}", f":{listener.getsockname()[1]}")
    try:
        yield replace(server, address=server.address.replace(*ports))
    finally:
        for end in (listener, *sockets):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()


@contextlib.contextmanager
def web_service(answer):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self.path, self.headers)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as service:
        threading.Thread(target=service.serve_forever, args=(0.02,), daemon=True).start()
        yield Server("web", f"http://127.0.0.1:{service.server_port}")
        service.shutdown()
