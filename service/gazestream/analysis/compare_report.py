"""The page that `compare --report` writes."""

from collections.abc import Sequence

from gazestream.analysis.compare.comparison import Comparison
from gazestream.analysis.reports import compare_plots as plots
from gazestream.analysis.reports import compare_text as text
from gazestream.analysis.reports.page import Page


def compare_report(results: Comparison | Sequence[Comparison], origin: str = "") -> Page:
    """`origin` is a sentence for the methods on where the zones came from."""
    results = [results] if isinstance(results, Comparison) else results
    if len(results) == 1:
        page = Page("Scanpaths of {} and {}".format(*results[0].groups))
        _pair(page, results[0], 2, origin)
    else:
        page = Page("Scanpaths of each pair of groups")
        page.table(*text.pairs_table(results))
        for result in results:
            page.heading(" and ".join(result.groups))
            _pair(page, result, 3, origin)
    page.heading("References")
    page.paragraph(
        "Reani, Peek and Jay (2018). An investigation of the effects of n-gram length in scanpath "
        "analysis for eye-tracking research. ETRA '18. doi:10.1145/3204493.3204527"
    )
    page.paragraph(
        "Eraslan, Yesilada and Harper (2015). Eye tracking scanpath analysis techniques on web "
        "pages. Journal of Eye Movement Research 9(1). doi:10.16910/jemr.9.1.2"
    )
    return page


def _pair(page: Page, result: Comparison, level: int, origin: str) -> None:
    page.paragraph(text.verdict(result))
    for note in result.notes:
        page.note(note)
    page.table(*text.groups_table(result))

    page.heading("Where each group looked", level)
    if all(map(len, plots.group_points(result))):
        caption = "Fixation heat maps, on one scale. x and y are fractions of the view."
        page.figure("fixations", plots.fixation_maps(result), caption)
    if any(map(len, result.evidence.scanpaths.strings)):
        caption = "Fixation heat map by area: each symbol's share of the group's scanpaths."
        page.figure("areas", plots.area_shares(result), caption)
        caption = "Transition heat maps, on one scale. Numbers, where shown, are counts."
        page.figure("transitions", plots.transition_maps(result), caption)

    page.heading("Whether they differ", level)
    page.table(*text.tests_table(result))
    caption = (
        "Null histograms: the Hellinger distance with the labels permuted. The orange line is the "
        "observed distance, and the chosen n is blue."
    )
    page.figure("null", plots.null_histograms(result), caption)
    caption = (
        "Left: n-gram frequency by length, in both groups together. Right: the spread of each "
        "null distribution, by which n is chosen."
    )
    page.figure("frequency", plots.by_length(result), caption)

    page.heading("Where they differ", level)
    caption = (
        f"Forest plot of the most extreme odds ratios of {result.best_n}-grams. Thick lines are "
        "Woolf's 95% intervals, and thin lines those by person; neither is corrected for picking "
        "the extremes. A filled point has a corrected p of 0.05 or less."
    )
    page.figure("odds-ratios", plots.forest(result), caption)
    page.table(*text.odds_table(result))

    page.heading("Methods", level)
    page.paragraph(text.methods(result, origin))
