"""Builds HTML and SVG in which a string is text unless it is marked otherwise."""

from __future__ import annotations

from html import escape

from winnow._report.words import printable


class Markup(str):
    """A string that is already HTML, and so isn't escaped again."""

    __slots__ = ()


def element(tag: str, *children: str, **attributes: object) -> Markup:
    """Builds an element. In an attribute's name, `_` stands for `-`, and a final one is dropped, as in `class_`."""
    named = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for name, value in attributes.items()
    )
    inside = "".join(child if isinstance(child, Markup) else escape(printable(child)) for child in children)
    return Markup(f"<{tag}{named}>{inside}</{tag}>")
