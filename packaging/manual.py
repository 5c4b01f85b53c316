"""The build hook that puts the manual into every wheel, and into a checkout that is installed."""

import subprocess
import sys

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ManualHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        subprocess.run([sys.executable, "-m", "mkdocs", "build"], cwd=self.root, check=True)
        build_data["artifacts"].append("/resources/manual")
