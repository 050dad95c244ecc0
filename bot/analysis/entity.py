"""An entity found in a message."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entity:
    """`start` and `end` are code-point offsets. `restored` entities came from the history, by a rewrite."""

    text: str
    start: int
    end: int
    label: str
    restored: bool = False
