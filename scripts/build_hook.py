"""Builds the jar when pip builds the wheel."""

from __future__ import annotations

import shutil
import subprocess
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildJar(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("elementwise-agent cannot be installed with -e: its jar goes into the wheel")
        maven = shutil.which("mvn")
        options = ["--batch-mode", "--quiet", "--projects", "agent", "--also-make", "-Dmaven.test.skip"]
        if maven is None or subprocess.call([maven, *options, "package"], cwd=self.root) != 0:
            raise SystemExit("Could not build the jar, which needs Maven 3.10 on the PATH and JDK 25")
