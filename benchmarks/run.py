"""Run the benchmarks, and write their figures into docs/performance.md.

With arguments, only those sections: `python benchmarks/run.py scale`.
"""

from __future__ import annotations

import compileall
import gc
import platform
import re
import statistics
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import bayesian
import case_files
import causal_honesty
import cause_and_effect
import chains
import classifiers
import commands
import decisions
import drawing_samples
import explorer
import fitting
import gaussian
import gaussian_learning
import honesty
import inference
import intervals
import kalman
import learning
import measurements
import model_files
import pictures
import quantities
import scale
from inference import Timing
from races import Race, Races

from bnet.drawing import canvas

DOCS = Path(__file__).resolve().parent.parent / "docs"
_PEERS = {
    "pyAgrum LazyPropagation": "L",
    "pyAgrum VariableElimination": "V",
    "pgmpy VariableElimination": "P",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def inference_section() -> str:
    results: dict[str, dict[str, Timing]] = {work: {} for work in inference.WORK}
    for name in inference.NETWORKS:
        case = inference.Case(name)
        gc.freeze()
        for work, (measure, networks) in inference.WORK.items():
            if name in networks:
                results[work][name] = timing = measure(case)
                print(f"{name}, {work}: {timing.theirs / timing.ours:.1f}×", file=sys.stderr)
    ratios = {w: {name: t.theirs / t.ours for name, t in row.items()} for w, row in results.items()}
    chart(ratios)

    def cell(timing: Timing | None) -> str:
        if timing is None:
            return ""
        ours, theirs, peer = timing
        return f"{scale.duration(ours)}, {theirs / ours:.1f}× {_PEERS[peer]}"

    rows = [
        [name, *(cell(row.get(name)) for row in results.values())] for name in inference.NETWORKS
    ]
    rows.append(
        [
            "**Geometric mean**",
            *(f"**{statistics.geometric_mean(r.values()):.1f}×**" for r in ratios.values()),
        ]
    )
    rows.append(["**Worst**", *(f"**{min(row.values()):.1f}×**" for row in ratios.values())])
    packages = ", ".join(
        f"{name} {version(name)}" for name in ("numpy", "pandas", "pgmpy", "pyAgrum")
    )
    return (
        f"{table(['Network', *results], rows)}\nPython {platform.python_version()}, {packages}.\n"
    )


def chart(ratios: dict[str, dict[str, float]]) -> None:
    figure = canvas.Picture((12.5, 4.2), layout="constrained")
    panels = figure.subplots(1, len(ratios), sharey=True, sharex=True)
    for ax, (work, row) in zip(panels, ratios.items(), strict=True):
        colours = [canvas.BLUE if ratio >= 1 else canvas.ORANGE for ratio in row.values()]
        ax.barh(list(row), [ratio - 1 for ratio in row.values()], left=1, color=colours)
        for name, ratio in row.items():
            label = f"{ratio:.{int(ratio < 10)}f}"
            ax.text(
                1.1 * max(ratio, 1), inference.NETWORKS.index(name), label, va="center", fontsize=8
            )
        ax.axvline(1, color=canvas.INK, linewidth=0.8)
        ax.set(title=work, xscale="log", xlim=(0.5, 2500))
        ax.set_xticks([1, 10, 100], ["1×", "10×", "100×"])
        ax.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.supxlabel("bnet's speed-up over the fastest peer")
    canvas.save(figure, DOCS / "images" / "performance.png")


def jobs_section(jobs: Iterable[Callable[[], scale.Rows]]) -> str:
    return table(["Job", "Result"], (row for job in jobs for row in job()))


def races_section(jobs: Iterable[Callable[[], Races]]) -> str:
    """Return a table of races, in which those of one kind are followed by their geometric mean.

    A race's kind is what its name has before a colon.
    """
    kinds: dict[str, list[Race]] = {}
    for race in (race for job in jobs for race in job()):
        kinds.setdefault(race.work.partition(":")[0], []).append(race)
    rows = []
    for kind, races in kinds.items():
        ratios = [race.theirs / race.ours for race in races]
        for (work, rival, ours, theirs), ratio in zip(races, ratios, strict=True):
            rows.append(
                [work, rival, scale.duration(ours), scale.duration(theirs), f"{ratio:.2f}×"]
            )
        if len(races) > 1:
            mean = statistics.geometric_mean(ratios)
            rows.append([f"**{kind}: geometric mean**", "", "", "", f"**{mean:.2f}×**"])
    return table(["Work", "Beside", "bnet", "The other", "Speed-up"], rows)


SECTIONS: dict[str, Callable[[], str]] = {
    "scale": lambda: jobs_section(scale.JOBS),
    "quantities": lambda: jobs_section(quantities.JOBS),
    "gaussian": lambda: races_section([*gaussian.RACES, *kalman.RACES]),
    "growth": lambda: jobs_section(gaussian.JOBS),
    "links": lambda: table(gaussian_learning.HEADER, gaussian_learning.rows()),
    "measurements": lambda: table(measurements.HEADER, measurements.rows()),
    "sampling": lambda: races_section(bayesian.RACES),
    "rows": lambda: jobs_section(bayesian.JOBS),
    "honesty": lambda: table(honesty.HEADER, honesty.rows()),
    "fitting": lambda: jobs_section(fitting.JOBS),
    "learning": lambda: table(learning.HEADER, learning.rows()),
    "wide": lambda: jobs_section(learning.JOBS),
    "classifiers": lambda: table(classifiers.HEADER, classifiers.rows()),
    "intervals": lambda: table(intervals.HEADER, intervals.rows()),
    "causal": lambda: races_section(cause_and_effect.RACES),
    "coverage": lambda: table(causal_honesty.COVERAGE_HEADER, causal_honesty.coverage_rows()),
    "alarms": lambda: table(causal_honesty.ALARM_HEADER, causal_honesty.alarm_rows()),
    "decisions": lambda: table(decisions.HEADER, decisions.rows()),
    "chains": lambda: races_section(chains.RACES),
    "cases": lambda: races_section(case_files.RACES),
    "models": lambda: races_section(model_files.RACES),
    "draws": lambda: races_section([*drawing_samples.RACES, *pictures.RACES]),
    "commands": lambda: jobs_section(commands.JOBS),
    "explorer": lambda: jobs_section(explorer.JOBS),
    "inference": inference_section,
}


def main() -> None:
    page = DOCS / "performance.md"
    compileall.compile_dir(DOCS.parent / "bnet", quiet=1)  # as installing does, for new processes
    for name in sys.argv[1:] or SECTIONS:
        gc.freeze()  # so that collecting garbage before each round need not go through all modules
        figures = SECTIONS[name]()
        print(figures)
        before, _, after = re.split(
            f"(?s)(?<=<!-- {name} -->\n)(.*?)(?=<!-- end -->)", page.read_text("utf-8"), maxsplit=1
        )
        page.write_text(f"{before}\n{figures}\n{after}", "utf-8")


if __name__ == "__main__":
    main()
