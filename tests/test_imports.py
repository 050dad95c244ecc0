"""Imports point one way, as docs/architecture.md says."""

import re
import subprocess
import sys

import pytest

PARTS = ["bot/analysis", "bot/generation", "bot/rewriting", "bot/runtime"]
ENGINE = ["bot/engine.py", "bot/understanding.py"]
INTERFACES = ["bot/dialogue", "bot/server", "components", "actions"]


@pytest.mark.parametrize(
    ("places", "forbidden"),
    [
        (PARTS, r"convline\.(engine|dialogue|server)"),
        ([*PARTS, *ENGINE, *INTERFACES], r"convline\.(training|evaluation|corpora|cli)"),
        ([*PARTS, *ENGINE, "bot/dialogue", "bot/server", "actions"], r"convline\.components|rasa"),
        ([*PARTS, *ENGINE, "bot/dialogue"], r"convline\.actions|rasa_sdk|sanic"),
        (["bot/runtime"], r"convline\.(analysis|generation|rewriting)"),
    ],
)
def test_no_file_imports_from_above(root, places, forbidden):
    files = [file for place in places for file in root.glob(place if "." in place else f"{place}/**/*.py")]
    pattern = re.compile(rf"^\s*(from|import) ({forbidden})\b", re.MULTILINE)
    assert files and not [file for file in files if pattern.search(file.read_text())]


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
