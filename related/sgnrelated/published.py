"""Files that a paper's authors published: read from the folder SGN_DATA, or downloaded once."""

import codecs
import gzip
import hashlib
from pathlib import Path
from typing import NamedTuple

import pooch

from sgnutils.files import DataUnavailable


class Published(NamedTuple):
    subfolder: str
    source: str  # the address of a folder
    hashes: dict[str, str]  # SHA-256, by file name

    def read(self, name: str, folder: str) -> bytes:
        """`folder` is the value of SGN_DATA, if that is set."""
        content = (path := self._locate(name, folder)).read_bytes()
        try:
            content = gzip.decompress(content) if path.suffix == ".gz" else content
        except Exception as error:  # gzip has three kinds
            raise ValueError(f"{path} is damaged: {error}") from None
        content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")  # from Windows
        if hashlib.sha256(content).hexdigest() != self.hashes[name]:
            raise ValueError(f"{path} is not the published file: fetch it again from {self.source}")
        return content

    def _locate(self, name: str, folder: str) -> Path:
        if folder:
            plain = Path(folder).expanduser() / self.subfolder / name
            for path in (plain, plain.with_name(f"{name}.gz")):
                if path.is_file():
                    return path
            raise DataUnavailable(
                f"SGN_DATA is set, but {plain} is missing: fetch it from {self.source}"
            )
        try:
            cache = pooch.os_cache("sgnutils") / self.subfolder
            return Path(pooch.retrieve(f"{self.source}/{name}", self.hashes[name], name, cache))
        except (OSError, ValueError) as error:  # the second, if other bytes came
            raise DataUnavailable(
                f"{name} could not be downloaded ({type(error).__name__}). Copy the files of "
                f"{self.source} into FOLDER/{self.subfolder}, and set the environment variable "
                "SGN_DATA to FOLDER"
            ) from None
