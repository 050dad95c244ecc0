"""The table and the chart."""

from pathlib import Path
from statistics import median
from typing import Any


def table(f: dict[str, Any]) -> str:
    ours = _ours(f)
    lines = [
        f"| {len(f['turns'])} turns | Median, ms | Against ours | Tokens a second |",
        "|---|---|---|---|",
    ]
    for name, (seconds, rate) in _systems(f).items():
        lines.append(f"| {name} | {seconds * 1000:.0f} | {seconds / ours:.1f}x | {rate:.0f} |")
    rows = {
        "Tokens a second, as a share of one for each read of the weights at full memory speed": (
            f"{f['tokens_per_second'] / f['bandwidth_limit']:.0%}"
        ),
        "Replies a second, 16 conversations at once and one at a time": _pair(
            f["replies_together"], f["replies_alone"], ".1f"
        ),
        "Turn 100 and turn 5, ms": _pair(f["turn_100"] * 1000, f["turn_5"] * 1000),
        "Rewrite, entities and topic of a message, 95th percentile, ms": f"{f['understand_p95'] * 1000:.0f}",
    }
    for code, language in (("en", "English"), ("zh", "Chinese")):
        rows[f"{language} rewrites a second in bulk, int8 and float32"] = _pair(
            f[f"bulk_{code}_auto"], f[f"bulk_{code}_float32"]
        )
        rows[f"One {language} rewrite, float32 and int8, ms"] = _pair(
            f[f"rewrite_{code}_float32"] * 1000, f[f"rewrite_{code}_auto"] * 1000, ".1f"
        )
    rows["The generator's dev perplexity, int8 and float32"] = _pair(
        f["perplexity_auto"], f["perplexity_float32"], ".3f"
    )
    rows["English exact match, int8 and float32"] = _pair(
        f["exact_match_auto"], f["exact_match_float32"], ".1f"
    )
    rows["`rasa shell` to its first prompt"] = f"{f['start_seconds']:.1f} s, {f['start_bytes'] / 1e9:.2f} GB"
    if sizes := f.get("soak_bytes"):
        rows["The engine's memory a fifth of the way through the soak, and at its end"] = (
            f"{sizes[len(sizes) // 5] / 1e9:.2f} and {sizes[-1] / 1e9:.2f} GB"
        )
    lines += [
        "",
        "| Measure | Result |",
        "|---|---|",
        *(f"| {name} | {text} |" for name, text in rows.items()),
    ]
    return "\n".join(lines) + "\n"


def chart(figures: dict[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    systems = _systems(figures)
    figure = Figure((9, 2.4), constrained_layout=True)
    titles = "Median turn, ms (lower is better)", "Tokens a second (higher is better)"
    for column, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        values = [row[column] * (1 if column else 1000) for row in systems.values()]
        bars = axes.barh(list(systems), values, color=["#1f6f5c", *["#b4b9bf"] * (len(values) - 1)])
        axes.bar_label(bars, fmt="%.0f", padding=3)
        axes.set(title=titles[column], xticks=[], frame_on=False, ylim=(len(values) - 0.5, -0.5))
        axes.margins(x=0.15)
        axes.tick_params(length=0)
    figure.savefig(path, dpi=110)


def _ours(figures: dict[str, Any]) -> float:
    return median(turn["seconds"] for turn in figures["turns"])


def _systems(figures: dict[str, Any]) -> dict[str, tuple[float, float]]:
    peers = {
        f"{name}, bare reply": (x["seconds"], x["tokens_per_second"]) for name, x in figures["peers"].items()
    }
    return {"Convline, whole turn through Rasa": (_ours(figures), figures["tokens_per_second"]), **peers}


def _pair(first: float, second: float, form: str = ".0f") -> str:
    return f"{first:{form}} and {second:{form}} ({first / second:.2f}x)"
