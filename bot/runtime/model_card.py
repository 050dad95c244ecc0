"""The model card that is written beside each checkpoint."""

from collections.abc import Mapping
from typing import Any


def model_card(manifest: Mapping[str, Any]) -> str:
    base = manifest["base"]
    revision = f" at revision `{base['revision']}`" if base["revision"] else ""
    layers = f", cut to {base['layers']} layers" if base["layers"] else ""
    trained = "LoRA adapters and heads" if manifest["recipe"].get("rank") else "A head"
    lines = [
        f"# Convline {manifest['kind']} model",
        "",
        f"{trained} for `{base['name']}`{revision}{layers}.",
        "The base model is not included and keeps its own licence. This card is generated from",
        "`manifest.json`.",
        "",
        "## Data",
        "",
        "| File | Used for | Source and licence |",
        "|---|---|---|",
        *(f"| `{item['file']}` | {item['use']} | {item['source']} |" for item in manifest["data"]),
        "",
        "## Recipe",
        "",
        "| Setting | Value |",
        "|---|---|",
        *(f"| {name} | {value} |" for name, value in manifest["recipe"].items() if value is not None),
        f"| steps | {manifest['steps']} |",
        "",
        "## Dev scores",
        "",
        "The checkpoint was chosen on this data, so these are not test figures.",
        "",
        "| Measure | Value |",
        "|---|---|",
        *(f"| {name} | {value:.4g} |" for name, value in manifest["scores"].items()),
    ]
    return "\n".join(lines) + "\n"
