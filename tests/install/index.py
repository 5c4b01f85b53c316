"""A package index on loopback, with tiny wheels that stand in for PyTorch's builds."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from pathlib import Path

from uv import find_uv_bin

from tests.install.wheels import write_wheel

UV = metadata.version("uv")
TORCH, TORCHVISION = "2.14.1", "0.29.1"


def write_indexes(folder):
    """`simple` is the ordinary index, and `torch/BUILD` are PyTorch's own."""
    simple, program = folder / "simple", Path(find_uv_bin())
    write_wheel(
        simple, "uv", UV, files={f"uv-{UV}.data/scripts/{program.name}": program.read_bytes()}
    )
    for name, version in [("cuda-toolkit", "12.6"), ("cuda-toolkit", "13.0"), ("pytest", "1")]:
        write_wheel(simple, name, version)
    write_wheel(simple, "nvidia-cudnn-cu13", "9")
    for index, label, needs in [
        (simple, "", ["cuda-toolkit==13.0", "nvidia-cudnn-cu13"]),
        (folder / "torch/cpu", "+cpu", []),
        (folder / "torch/cu126", "+cu126", ["cuda-toolkit==12.6"]),
    ]:
        write_wheel(index, "torch", TORCH + label, needs)
        write_wheel(index, "torchvision", TORCHVISION + label, [f"torch=={TORCH}"])


class Index(ThreadingHTTPServer):
    """Serves a folder. `faults` maps the start of a path to a status, or to "silence"."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults, self.asked, self.closing = {}, [], threading.Event()
        self.elsewhere = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        self.server.asked.append(self.path)
        faults = self.server.faults.items()
        fault = next((fault for start, fault in faults if self.path.startswith(start)), None)
        if fault is None:
            return super().send_head()
        if fault == "silence":
            self.server.closing.wait()
        else:
            self.send_error(fault)
        return None

    def do_CONNECT(self):
        """As the tests' proxy, it notes and refuses any request for another host."""
        self.server.elsewhere.append(self.path)
        self.send_error(403)

    def log_message(self, *_):
        pass
