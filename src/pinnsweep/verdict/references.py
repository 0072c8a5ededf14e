"""What a reader must know of the references, and what can be said without one."""

from collections.abc import Iterator, Mapping

import pandas as pd

from pinnsweep.records.manifest import Manifest
from pinnsweep.records.measurement import UNSEEN_LOSS
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.statistics.limits import WELL_UNDER
from pinnsweep.statistics.runs import Tables, has_reference, scores
from pinnsweep.verdict.wording import near, prefixed, seeds, short, stated

CAVEATS = {
    "network": "The reference is itself a network. It may fail where the study's networks do, so its estimated error "
    "is no bound.",
    "none": "There is no reference, so nothing is known of the error: a small loss and seeds that agree do not show "
    "that the networks are right.",
}


def caveats(reference: ReferenceRecord) -> list[str]:
    return [*([CAVEATS[reference.kind]] if reference.kind in CAVEATS else []), *reference.notes]


def quality(manifest: Manifest, reference: ReferenceRecord, runs: pd.DataFrame) -> Iterator[str]:
    """How good it is. `runs` are those of its problem."""
    accuracy, doubt = reference.accuracy, runs["error_uncertainty"].max()
    if reference.kind == "none":
        return
    if accuracy.relative:
        yield (
            f"Its own relative L2 error is estimated at {short(accuracy.relative)}, and its largest absolute error at "
            f"{short(accuracy.absolute)}."
        )
    elif reference.kind == "data":
        yield "Its own error is not stated, so it is taken as right."
    elif not doubt > 1e-12:
        yield "It is right but for rounding."
    if doubt > 1e-12:
        yield (
            f"Measured as the networks are, it is good to about {near(doubt, manifest.tolerance)}, "
            f"where the tolerance is {stated(manifest.tolerance)}."
        )


def on_references(manifest: Manifest, tables: Tables, references: Mapping[str, ReferenceRecord]) -> Iterator[str]:
    runs, sizes, said = tables["runs"], tables["sizes"], {}
    for problem, reference in references.items():
        sentences, doubt = caveats(reference), runs.loc[runs["problem"] == problem, "error_uncertainty"].max()
        is_said = (sizes.loc[sizes["problem"] == problem, "limited_by"] == "reference").any()
        if doubt * WELL_UNDER > manifest.tolerance and not is_said:
            sentences.append(
                f"The reference is good to about {short(doubt)} only, which is not well under the tolerance, "
                "so a network near that may be misjudged."
            )
        said[problem] = " ".join(sentences)
    if len({*said.values()}) == 1:  # What holds for all is said once.
        yield from filter(None, {*said.values()})
    else:
        yield from (prefixed({"problem": problem}, ["problem"], text) for problem, text in said.items() if text)


def without_reference(manifest: Manifest, runs: pd.DataFrame) -> Iterator[str]:
    for _, cell in runs[~has_reference(runs)].groupby("cell", sort=False):
        row, trained = cell.iloc[0], cell[cell["status"] == "ok"]
        if trained.empty:
            continue
        loss = "energy" if manifest.problems[row["problem"]].minimises else "loss"
        median = short(scores(cell, UNSEEN_LOSS).median(), 3)
        text = f"the median {loss} on unseen points is {median} over {seeds(len(cell))}."
        if len(trained) > 1:
            text += (
                f" Their solutions differ from their median by {short(trained['spread'].median())} of its variation, "
                f"and at most by {short(trained['spread'].max())}."
            )
        if overfit := int(trained["overfit"].sum()):
            text += f" In {seeds(overfit)}, it is much better on the training points; more `points` may help."
        yield prefixed(row, manifest.factors, text)
