"""Base models, from the Hugging Face Hub or a folder."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from convline.errors import ModelError

_FILES = ["config.json", "model*.safetensors*", "tokenizer*.json", "vocab.*", "merges.txt", "*.jinja"]
_NEEDED = ["config.json", "*model*.[sb]*", "tokenizer*.json"]


@dataclass(frozen=True)
class Pretrained:
    """A base model by its Hub name or folder, cut to its first `layers` layers if that is set."""

    name: str
    revision: str | None = None
    layers: int | None = None

    def folder(self) -> Path:
        """Where its files are, downloading them if this machine lacks them."""
        own = Path(os.environ.get("CONVLINE_BASE_MODELS", ""), Path(self.name).name)
        if "CONVLINE_BASE_MODELS" in os.environ and own.is_dir():
            return own
        if Path(self.name).is_dir():
            return Path(self.name)
        try:
            return self._cached() or self._download()
        except Exception as error:  # the Hub client raises its HTTP library's errors as well as its own
            cause, _, _ = str(error).partition("\n")
            raise ModelError(
                f"the base model '{self.name}' is not on this machine and could not be downloaded "
                f"({cause}). To use a copy, put it in a folder named '{own.name}' and set "
                "CONVLINE_BASE_MODELS to that folder's parent."
            ) from error

    def model(self, kind: Any = transformers.AutoModel, **options: Any) -> Any:
        """The network in float32; `kind` is one of transformers' Auto classes."""
        folder = self.folder()
        if self.layers:
            options["num_hidden_layers"] = self.layers
        with _quiet():
            config = transformers.AutoConfig.from_pretrained(folder, **options)
            try:
                model, report = kind.from_pretrained(
                    folder, config=config, dtype=torch.float32, output_loading_info=True
                )
            except OSError as error:
                raise ModelError(f"cannot load the base model '{self.name}': {error}") from error
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ModelError(f"the base model in {folder} has no weights for {missing[0]}")
        return model

    def tokenizer(self) -> Any:
        with _quiet():
            return transformers.AutoTokenizer.from_pretrained(self.folder())

    def _cached(self) -> Path | None:
        try:
            folder = self._snapshot(_FILES, local_files_only=True)
        except LocalEntryNotFoundError:
            return None
        # An interrupted download leaves a snapshot with some of its files.
        return folder if all(any(folder.glob(pattern)) for pattern in _NEEDED) else None

    def _download(self) -> Path:
        folder = self._snapshot(_FILES)
        if not any(folder.glob("*.safetensors")):
            # Older repositories have only this; transformers reads it with `weights_only`.
            self._snapshot(["pytorch_model.bin"])
        return folder

    def _snapshot(self, files: list[str], local_files_only: bool = False) -> Path:
        return Path(
            snapshot_download(
                self.name, revision=self.revision, allow_patterns=files, local_files_only=local_files_only
            )
        )


@contextmanager
def _quiet() -> Iterator[None]:
    """Dropping a head or some layers is intended here, so transformers need not report it."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Deprecated in 0.9.0: WordPiece")  # transformers' own call
            yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
