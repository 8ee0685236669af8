"""Sizes in bytes, as people type and read them. Every unit is a power of 1024."""

from __future__ import annotations

import re

MEBIBYTE = 1 << 20
UNITS = ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB")


def parse_size(typed: str) -> int:
    found = re.fullmatch(
        r"(\d{1,20}(?:\.\d{0,20})?|\.\d{1,20}) *(?:([kmgtp])i?)?(?:b|bytes?)?",
        typed.strip().lower(),
        re.ASCII,
    )
    if not found:
        raise ValueError(f"{typed!r} is not a size such as 4096, 512M or 1.5GiB")
    whole, _, decimals = found[1].partition(".")
    unit = 1 << 10 * ("kmgtp".index(found[2]) + 1 if found[2] else 0)
    return int(whole + decimals) * unit // int("1" + "0" * len(decimals))


def show_size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, len(UNITS) - 1)
    return f"{size / (1 << 10 * power):.1f}".removesuffix(".0") + f" {UNITS[power]}"
