"""Imports point one way, as docs/architecture.md says."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("from convline.cli import main", ["torch", "transformers", "rasa"]),
        (
            "from convline import *; import convline.dialogue.responder",
            ["rasa", "rasa_sdk", "sanic", "peft", "convline.training", "convline.evaluation"],
        ),
    ],
)
def test_modules_that_stay_unloaded(code, absent):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not set(absent) & set(loaded.split())
