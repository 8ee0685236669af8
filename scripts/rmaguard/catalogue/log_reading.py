"""Turns a job's output into plain text, a block at a time, so that several readers can share one pass."""

from __future__ import annotations

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator

CHUNK = 1 << 20
LONGEST_LINE = 1 << 16  # A longer line may be divided between blocks.
HEAD = 4096  # This much of a file decides whether it is text.
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
UNPACKERS = {
    b"\xfd7zXZ\0": "xz -dc",
    b"PK\3\4": "unzip -p",
    b"BZh": "bzip2 -dc",
    b"\x28\xb5\x2f\xfd": "zstd -dc",
}


class NotText(Exception):
    pass


def _refuse_unless_text(head: bytes) -> None:
    for magic, unpacker in UNPACKERS.items():
        if head.startswith(magic):
            raise NotText(f"it is compressed. Try `{unpacker} FILE | rmaguard explain --log -`")
    # A tenth of random bytes are control characters. A log may have a few, and any number of NULs.
    head = head.replace(b"\0", b"")
    if len(re.findall(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]", head)) > len(head) / 20 + 1:
        raise NotText("it is not text")


class Log:
    """Yields blocks of whole lines, without colours. Afterwards `is_cut` says if a gzip file broke off."""

    def __init__(self, stream: io.BufferedReader, chunk: int = CHUNK) -> None:
        self.is_cut = False
        self._source = gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream
        self._chunk = chunk

    def _read(self, size: int) -> bytes:
        # read() would drop what it had gathered when it meets the damage.
        content = bytearray()
        try:
            while (
                not self.is_cut and len(content) < size and (more := self._source.read1(size - len(content)))
            ):
                content += more
        except (EOFError, zlib.error, gzip.BadGzipFile):
            self.is_cut = True
        return bytes(content)

    def __iter__(self) -> Iterator[str]:
        content, text = self._read(HEAD), ""
        is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if not is_utf16:
            _refuse_unless_text(content)
        decoder = codecs.getincrementaldecoder("utf-16" if is_utf16 else "utf-8-sig")(errors="replace")
        while content:
            text += decoder.decode(content).replace("\0", "")
            end = text.rfind("\n") + 1
            if len(text) - end > LONGEST_LINE:
                end = text.rfind("\r", end) + 1 or len(text)
            if end:
                yield ESCAPES.sub("", text[:end])
            content, text = self._read(self._chunk), text[end:]
        yield ESCAPES.sub("", text)
