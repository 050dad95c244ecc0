"""Checked access to the nested JSON of official files."""

from typing import Any

from convline.errors import InputError
from convline.records import Record


def as_object(value: Any, what: str) -> Record:
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a JSON object")
    return value


def objects_field(record: Record, key: str) -> list[Record]:
    value = record.get(key)
    if not isinstance(value, list) or not value or not all(isinstance(item, dict) for item in value):
        raise InputError(f"'{key}' must be a list of one or more objects")
    return value
