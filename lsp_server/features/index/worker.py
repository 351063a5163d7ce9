"""A process that outlines one text after another, so that a grammar's crash ends nothing else."""

import gc
import signal
import sys

from lsp_server.maps.languages import Language
from lsp_server.maps.outline import outline_of_source
from lsp_server.maps.packing import Packed, pack
from lsp_server.maps.parsing import MAX_CPU_SECONDS, source_of
from lsp_server.process.children import receive, send


def _outline(language: Language, canonical: bytes) -> tuple[Packed | None, str]:
    if sys.platform != "win32":
        # The signal ends the process, even inside a scanner that loops for ever.
        signal.setitimer(signal.ITIMER_PROF, 3 * MAX_CPU_SECONDS)
    outline = outline_of_source(language, source_of(canonical), timed=sys.platform == "win32")
    packed = pack(outline) if outline.is_repeatable else None
    return packed, "" if outline.symbols else outline.problem


def main() -> None:
    # A large file makes many objects and no cycles, so frequent collections only cost time.
    gc.set_threshold(100_000)
    while batch := receive(sys.stdin.buffer):
        send(sys.stdout.buffer, [_outline(*request) for request in batch])


if __name__ == "__main__":
    main()
