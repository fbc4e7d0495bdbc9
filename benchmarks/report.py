"""Results as Markdown."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

_HEADLINES = Path("build/headlines.json")


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows are printed as they come; a float gets three decimals."""

    def print_row(cells: Sequence[object]) -> None:
        shown = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
        print(f"| {' | '.join(shown)} |", flush=True)

    print(f"\n### {title}\n")
    print_row(header)
    print("|" + "---|" * len(header))
    for row in rows:
        print_row(row)


def headline(work: str, ours: str, peer: str, ratio: float) -> None:
    """Keeps a comparison with the best peer for the table that ends `make bench`."""
    _HEADLINES.parent.mkdir(exist_ok=True)
    kept = _headlines() | {work: [ours, peer, f"{ratio:.1f}x"]}
    _HEADLINES.write_text(json.dumps(kept))


def _headlines() -> dict[str, list[str]]:
    return json.loads(_HEADLINES.read_text()) if _HEADLINES.exists() else {}


if __name__ == "__main__":
    print_table(
        "Beside the best peer",
        ["Work", "Hemacast", "Peer", "Ratio"],
        ([work, *figures] for work, figures in _headlines().items()),
    )
