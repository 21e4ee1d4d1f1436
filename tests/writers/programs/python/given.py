"""The columns on standard input, as Python values. These programs run on Python 3.8 too, as old wheels need it."""

import datetime
import decimal
import sys

BLOCK = 64
GROUP = 256
EPOCH = datetime.datetime(1970, 1, 1)

_PARSERS = {
    **dict.fromkeys(["int8", "int32", "int64", "uint32", "uint64"], int),
    **dict.fromkeys(["float", "double"], float),
    **dict.fromkeys(["text", "category"], str),
    **dict.fromkeys(["blob", "uuid"], bytes.fromhex),
    **dict.fromkeys(["decimal9", "decimal18", "decimal30"], lambda text: decimal.Decimal(text + "e-2")),
    "boolean": lambda text: text == "true",
    "date": lambda text: EPOCH.date() + datetime.timedelta(days=int(text)),
    "timestamp": lambda text: EPOCH + datetime.timedelta(microseconds=int(text)),
    "time": lambda text: (EPOCH + datetime.timedelta(microseconds=int(text))).time(),
    "interval": lambda text: datetime.timedelta(days=int(text)),
    "struct": lambda text: {"n": int(text) if text else None},
    "list": lambda text: [int(item) for item in text.split(",") if item],
}


def columns(types):
    """The name, type and values of each column of one of those types."""
    lines = [line.split("\t") for line in sys.stdin.buffer.read().decode().split("\n")[:-1]]
    return [
        (name, type_, [None if text == r"\N" else _PARSERS[type_](text) for text in texts])
        for name, type_, *texts in lines
        if type_ in types
    ]


def pieces(values, size):
    return [values[start : start + size] for start in range(0, len(values), size)]


def categories(values):
    """They are not in the order of their bytes, and the least and the greatest are in no row."""
    return ["\U0001f5fa", *sorted(set(values) - {None}, key=lambda value: value[::-1]), "Aa"]


def release(module):
    return tuple(int(part) for part in module.__version__.split(".")[:2])
