"""Draws docs/images/performance.png from the first two tables of docs/performance.md."""

from pathlib import Path

from matplotlib import pyplot, ticker

DOCS = Path(__file__).parent.parent / "docs"


def ratios_under(heading: str) -> dict[str, float]:
    section = (DOCS / "performance.md").read_text().split(f"## {heading}\n")[1]
    table = section.strip().split("\n\n")[0]
    rows = [line.split("|") for line in table.splitlines()]
    column = [cell.strip() for cell in rows[0]].index("ratio")
    return {row[1].strip(): float(row[column]) for row in rows[2:]}


def main() -> None:
    figure, panels = pyplot.subplots(1, 2, figsize=(11, 3.8), layout="constrained")
    for panel, heading in zip(panels, ["Training steps", "Single operations"], strict=True):
        ratios = ratios_under(heading)
        bars = panel.barh(list(ratios), list(ratios.values()), color="#3b6ea5", log=True)
        panel.bar_label(bars, fmt="%.1f", padding=3)
        panel.set(title=heading, xlabel="times as fast as the fastest peer", xlim=(0.5, 48))
        panel.axvline(1, color="0.8", zorder=0)
        panel.set_xticks([1, 2, 4, 8, 16, 32], ["1", "2", "4", "8", "16", "32"])
        panel.xaxis.set_minor_locator(ticker.NullLocator())
        panel.invert_yaxis()
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "performance.png", dpi=90)


if __name__ == "__main__":
    main()
