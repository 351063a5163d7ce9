"""A hook for hatchling that lets the package install from source on Linux with musl.

Two dependencies have no wheels there, and no environment marker tells musl from glibc.
"""

import sysconfig
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class MuslHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        if "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or ""):
            left_out = tuple(self.config["not-on-musl"])
            needed = metadata["dependencies"]
            metadata["dependencies"] = [each for each in needed if not each.startswith(left_out)]
