"""Handing a hook's event to a running `hashline mcp`, which has everything loaded already.

Each server keeps a file in `servers_folder()` with its traits, its workspace and its address.
It greets a hook that connects, gets the event, sends empty messages while it works, and then the
reply. So a server that is stuck is never given an event, and is noticed if it has one.

Importing `socket`, `json` or `typing` would each cost more than the whole exchange.
"""

import _socket
import marshal
import os
import sys

import lsp_server

SILENCE_S = 0.5
# These decide where the stores are and how git behaves. Some have a default in the home folder.
_VARIABLES = {
    **dict.fromkeys(["HASHLINE_CACHE_DIR", "LOCALAPPDATA", "GIT_CEILING_DIRECTORIES"], ""),
    **dict.fromkeys(
        [f"GIT_CONFIG_{each}" for each in ("GLOBAL", "SYSTEM", "NOSYSTEM", "COUNT")], ""
    ),
    "XDG_CACHE_HOME": "~/.cache",
    "XDG_CONFIG_HOME": "~/.config",
    "XDG_STATE_HOME": "~/.local/state",
}


def ask(client: str, data: bytes, seconds: float) -> tuple[str, str] | None:
    """A server's reply to an event, and the problem that it met. None if no server answers."""
    folder, own = os.path.join(own_folder(), ""), traits()
    for entry, its_traits, root, address in entries():
        if its_traits == own and folder.startswith(os.path.join(root, "")):
            request = (client, data, own_folder(), seconds, os.environ.get("PATH", ""))
            if reply := _exchange(entry, address, marshal.dumps(request)):
                answer: tuple[str, str] = marshal.loads(reply)
                return answer
    return None


def traits() -> list[str]:
    """What a server must have in common with a hook to give the same results."""
    variables = [os.environ.get(name) or default for name, default in _VARIABLES.items()]
    places = map(os.path.expanduser, ["~", os.path.dirname(lsp_server.__file__), *variables])
    return [lsp_server.__version__, *map(os.path.normcase, places)]


def servers_folder() -> str:
    if chosen := os.environ.get("HASHLINE_CACHE_DIR"):
        return os.path.join(os.path.abspath(os.path.expanduser(chosen)), "servers")
    caches = {"win32": "AppData/Local", "darwin": "Library/Caches"}.get(sys.platform, ".cache")
    return os.path.join(os.path.expanduser("~"), caches, "hashline", "servers")


def entries() -> list[tuple[str, list[str], str, str]]:
    """For each server: its file, its traits, its workspace and its address."""
    folder, found = servers_folder(), []
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        try:
            with open(entry := os.path.join(folder, name), "rb") as file:
                its_traits, root, address = marshal.load(file)
        except (OSError, EOFError, ValueError, TypeError):  # It is being written, or removed.
            continue
        found.append((entry, its_traits, root, address))
    return found


def own_folder() -> str:
    """Empty if it has been removed."""
    try:
        return os.path.realpath(os.getcwd())
    except OSError:
        return ""


def _exchange(entry: str, address: str, request: bytes) -> bytes:
    """The reply. Empty if the server declines, is stuck or is dead."""
    if not (connection := _connect(entry, address)):
        return b""
    try:
        connection.receive()
        connection.send(request)
        while not (reply := connection.receive()):
            pass
        return reply
    except TimeoutError:
        forget(entry)  # Spares later hooks the wait. The server comes back when it wakes.
    except (OSError, EOFError):
        pass
    finally:
        connection.close()
    return b""


def _connect(entry: str, address: str) -> "_RelayConnection | None":
    try:
        return _RelayConnection(address)
    except (FileNotFoundError, ConnectionRefusedError):
        forget(entry, address)
    except OSError:
        pass
    return None


def forget_the_dead() -> None:
    """A client may kill its server, which then leaves its file and its socket behind."""
    for entry, _, _, address in entries():
        if connection := _connect(entry, address):
            connection.close()


def forget(entry: str, address: str = "") -> None:
    """Remove a server's file, and with `address` also what is left of its socket."""
    try:
        os.remove(entry)
        if address and sys.platform != "win32":
            os.remove(address)
            os.rmdir(os.path.dirname(address))
    except OSError:
        pass


if sys.platform == "win32":
    from multiprocessing.connection import Client

    class _RelayConnection:
        def __init__(self, address: str) -> None:
            self._pipe = Client(address)
            self.send, self.close = self._pipe.send_bytes, self._pipe.close

        def receive(self) -> bytes:
            if not self._pipe.poll(SILENCE_S):
                raise TimeoutError
            return self._pipe.recv_bytes()

else:

    class _RelayConnection:
        """Speaks as `multiprocessing.connection` does: a message follows its size."""

        def __init__(self, address: str) -> None:
            if os.stat(address).st_uid != os.getuid():  # The name was free after a restart.
                raise PermissionError
            self._socket = _socket.socket(_socket.AF_UNIX)
            self._socket.settimeout(SILENCE_S)
            self._socket.connect(address)
            self.close = self._socket.close

        def send(self, message: bytes) -> None:
            self._socket.sendall(len(message).to_bytes(4) + message)

        def receive(self) -> bytes:
            return self._read(int.from_bytes(self._read(4)))

        def _read(self, size: int) -> bytes:
            data = b""
            while len(data) < size:
                if not (part := self._socket.recv(size - len(data))):
                    raise EOFError
                data += part
            return data
