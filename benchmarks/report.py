"""Results as Markdown."""

from collections.abc import Iterable, Sequence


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
