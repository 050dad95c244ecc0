"""Loaded models, shared by everything in the process that asks for the same checkpoint."""

import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from convline.runtime.checkpoint import SHIPPED, read_manifest
from convline.runtime.target import Target

T = TypeVar("T")

_loaded: dict[tuple[Path, Target], tuple[str, Any]] = {}
_lock = threading.RLock()


def loaded_once(load: Callable[..., T]) -> Callable[..., T]:
    """`functools.cache`, which alone would let every waiting thread load a copy."""
    remembered, lock = cache(load), threading.Lock()

    def locked(*arguments: Any) -> T:
        with lock:
            return remembered(*arguments)

    return locked


def shared_model(kind: type[T], folder: Path | str, target: Target) -> T:
    """`kind.load(folder, target)`, once for each version of the weights. A string names a shipped model."""
    path = SHIPPED / folder if isinstance(folder, str) else folder.absolute()
    version = read_manifest(path).weights

    def current() -> T | None:
        weights, model = _loaded.get((path, target), (None, None))
        return model if weights == version and isinstance(model, kind) else None

    if model := current():  # without waiting for another model that is loading
        return model
    with _lock:
        if not current():
            _loaded[path, target] = version, kind.load(path, target)  # type: ignore[attr-defined]
        return _loaded[path, target][1]
