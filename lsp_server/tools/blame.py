"""The `blame` command: which agent wrote each line."""

from lsp_server.anchors.rows import counted, escape_controls, shown_name
from lsp_server.review import blame
from lsp_server.session.session import Result, Session
from lsp_server.tools.arguments import STRING, Argument
from lsp_server.tools.tool import Tool


def _blame(session: Session, path: str) -> Result:
    file = session.workspace.load(session.locate(path))
    runs = blame.blame(session.workspace, file)
    places = [f"{run.span.start + 1}" + f"-{run.span.stop}" * (run.span.size > 1) for run in runs]
    width = max(map(len, places), default=0)
    lines = [
        f"{place:<{width}}  {escape_controls(run.by.caption)}"
        for place, run in zip(places, runs, strict=True)
    ]
    name, count = shown_name(file.name), sum(run.span.size for run in runs)
    total = f"Agents wrote {count} of the {counted(len(file.text.lines), 'line')} of {name}."
    lines.append(total if runs else f"No line of {name} is known to be an agent's.")
    return Result("\n".join(lines), {"path": file.name, "lines": [run.as_data() for run in runs]})


TOOL = Tool(
    "blame",
    "Show which agent wrote each line of a file, and for which prompt",
    [Argument("path", STRING, "PATH", "the file", required=True)],
    _blame,
    details="A line that someone rewrote, or whose author is in doubt, is left out.",
)
