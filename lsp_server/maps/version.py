"""The keys of cached maps. They change by themselves when a grammar, a query or this code does."""

import os
from functools import cache

from lsp_server.anchors.text import digest_of
from lsp_server.maps.languages import Language, package_folder


@cache
def mapper_version(language: Language) -> str:
    """A digest of all that decides an outline besides the text. It loads no grammar."""
    versions = f"{language.name} {_release('tree_sitter')} {_release(language.package)}"
    queries = map(_file_digest, language.query_paths)
    mapper = source_digest(os.path.dirname(__file__))
    return digest_of(" ".join([versions, *queries, mapper]).encode())[:16]


@cache
def source_digest(*folders: str) -> str:
    """A digest of the Python modules in some folders, for the keys of what they compute."""
    paths = (os.path.join(folder, name) for folder in folders for name in os.listdir(folder))
    modules = sorted(path for path in paths if path.endswith(".py"))
    return digest_of(" ".join(map(_file_digest, modules)).encode())[:16]


def map_key(language: Language, text_digest: str) -> str:
    return f"{mapper_version(language)}:{text_digest}"


@cache
def _file_digest(path: str) -> str:
    with open(path, "rb") as file:
        return digest_of(file.read())


def _release(package: str) -> str:
    """The name of a package's `.dist-info` folder; importlib.metadata is too slow to import."""
    folder = package_folder(package)
    if folder is None:
        return "absent"
    if release := _releases(os.path.dirname(folder)).get(package):
        return release
    # Installed without metadata: the sizes of its files stand in for a version.
    return str(sorted(entry.stat().st_size for entry in os.scandir(folder) if entry.is_file()))


@cache
def _releases(site_folder: str) -> dict[str, str]:
    names = sorted(name for name in os.listdir(site_folder) if name.endswith(".dist-info"))
    return {name.partition("-")[0]: name for name in names}
