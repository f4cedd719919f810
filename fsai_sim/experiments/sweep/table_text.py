"""A sweep's standings, for a terminal."""

import textwrap

from fsai_sim.experiments.sweep.standings import Standing, titles_of


def standings_text(standings: list[Standing], width: int) -> str:
    """Where the table is too wide, each entrant's name has a line above its figures."""
    titles, is_referenced = titles_of(standings), any(each.over_reference for each in standings)
    rows = [["Finished", "Clean", "Best lap (s)", *["Over reference"] * is_referenced, "Faults"]]
    for each in standings:
        medians = each.best_lap_s, *[each.over_reference] * is_referenced
        cells = (f"{value:.3f}" if value else "-" for value in medians)
        rows.append([f"{each.finished}/{len(each.rows)}", str(each.clean), *cells, each.faults])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    figures = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    names = ["Entrant", *(titles[each.name] for each in standings)]
    longest, named = max(map(len, names)), list(zip(names, figures, strict=True))
    lines = [f"{name:<{longest}}  {line}" for name, line in named]
    if max(map(len, lines)) > width:
        lines = [f"{_wrapped(name, width)}\n    {line}" for name, line in named]
    return "\n".join(lines)


def _wrapped(name: str, width: int) -> str:
    return textwrap.fill(name, width, break_long_words=False, break_on_hyphens=False)
