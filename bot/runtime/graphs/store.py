"""Exported graphs on disk: made once for each version of the weights, and opened from then on."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import mkdtemp

import onnxruntime
import safetensors.torch
from filelock import FileLock
from huggingface_hub import constants
from torch import Tensor

from convline.errors import ModelError
from convline.progress import waiting
from convline.runtime.backbone import Backbone
from convline.runtime.threads import graph_threads

_LAYOUT = 1  # raise it when a change to the export makes older graphs wrong
_UNUSED = 30 * 24 * 3600  # seconds since they were last loaded, after which graphs may be deleted
_DIGITS = 16
# It imports from where this process does, and not from the working directory.
_CHILD = """import json, sys
sys.path[:] = json.loads(sys.argv[1])
from convline.runtime.graphs.export import main
main(*sys.argv[2:])"""


class Graphs:
    """A backbone's folder in the cache. It appears whole or not at all, whoever is killed or racing."""

    def __init__(self, backbone: Backbone) -> None:
        self.folder = Path(constants.HF_ASSETS_CACHE, "convline") / _key(backbone)
        if not self.folder.is_dir():
            backbone.base.folder()  # here, so that the download shows its progress and its own error
            with waiting(f"Preparing {backbone.base.name} for this CPU (once)"):
                self._export(backbone)
        with suppress(OSError):  # the cache may be read-only
            os.utime(self.folder)
        # The file is mapped, so only the rows that are looked up take memory.
        self._table = safetensors.torch.load_file(self.folder / "embeddings.safetensors")["table"]
        self.width: int = self._table.shape[1]

    def embed(self, tokens: Tensor) -> Tensor:
        return self._table[tokens].float()

    def open(self, name: str) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = graph_threads()
        # Each graph has its own threads. Left spinning, they would slow whichever graph runs next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry("optimization.enable_gelu_approximation", "1")
        options.enable_mem_pattern = False  # a plan is kept for each input shape, without limit
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self.folder / name, options, ["CPUExecutionProvider"])

    def _export(self, backbone: Backbone) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        partial = self.folder.with_suffix(".partial")
        with FileLock(self.folder.with_suffix(".lock")):
            if self.folder.is_dir():
                return
            self._set_aside_unused(partial.name)
            for left_over in self.folder.parent.glob(f"{partial.name}*"):
                shutil.rmtree(left_over, ignore_errors=True)
            # The name is new each time, as the export of a killed process may still be writing.
            scratch = Path(mkdtemp(prefix=partial.name, dir=self.folder.parent))
            job = [json.dumps(sys.path), json.dumps(asdict(backbone)), str(scratch / "graphs")]
            done = subprocess.run([sys.executable, "-I", "-c", _CHILD, *job], input=b"", capture_output=True)
            if done.returncode == 0:
                (scratch / "graphs").rename(self.folder)
            shutil.rmtree(scratch)
        if done.returncode:
            cause = "; ".join(re.findall(r"(?m)^[\w.]*Error: (.*)", done.stderr.decode(errors="replace")))
            raise ModelError(
                f"cannot export {backbone.base.name} (exit status {done.returncode}): {cause}. "
                "With the setting precision: float32, no export is needed."
            )

    def _set_aside_unused(self, prefix: str) -> None:
        """Those of the same base model, which a new checkpoint has most likely replaced."""
        for other in self.folder.parent.glob(f"{self.folder.name.rpartition('-')[0]}-{'?' * _DIGITS}"):
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > _UNUSED:
                    other.rename(other.with_name(f"{prefix}-{other.name}"))


def _key(backbone: Backbone) -> str:
    """A weights file is named after its digest. A base model is known by its revision, or else its files."""
    base = backbone.base
    stamps = [] if base.revision else sorted((p.name, p.stat().st_mtime_ns) for p in base.folder().iterdir())
    adapters = backbone.adapters and Path(backbone.adapters).name
    identity = json.dumps([_LAYOUT, asdict(base), stamps, backbone.kind, adapters])
    return (
        f"{Path(base.name).name.replace('.', '-')}-{hashlib.sha256(identity.encode()).hexdigest()[:_DIGITS]}"
    )
