"""A study in everyday words, for a reader who knows neither its config nor the field's terms."""

from collections.abc import Iterator, Mapping

import pandas as pd

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.geometry.window import described
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.records.summary import Overview
from pinnsweep.records.trust import Trust
from pinnsweep.statistics.runs import Tables, alike, has_fields, has_reference, others
from pinnsweep.verdict.estimates import worded_estimates
from pinnsweep.verdict.recommendation import recommended_runs
from pinnsweep.verdict.sentences import MOST_SENTENCES
from pinnsweep.verdict.sizes import FEW_SEEDS
from pinnsweep.verdict.wording import counted, listed, near, past, percent, prefixed, rounded_down, stated

_VARIED = {
    "width": "size",
    "depth": "number of layers",
    "activation": "kind of neuron",
    "optimizer": "training method",
    "points": "number of training points",
    "sampler": "placing of the training points",
    "features": "inputs",
    "windows": "number of pieces in time",
    "train_on": "where they were trained",
}
_COMPARED = {"exact": "the exact solution", "data": "a solution from a file", "network": "a much larger network"}
_CAUSES = {
    "size": "Networks of these sizes appear to be too small.",
    "training": "Better training would help.",
    "reference": "The solution that they are compared with is not accurate enough for that goal.",
}


def overview(
    manifest: Manifest, tables: Tables, references: Mapping[str, ReferenceRecord], trusts: Mapping[str, Trust]
) -> Overview:
    """`trusts` are those of the recommended networks, by problem."""
    chosen, answers, several = recommended_runs(tables), [], len(references) > 1
    for problem in list(references)[:MOST_SENTENCES]:
        if problem in chosen:
            run, trust = chosen[problem], trusts[problem]
            found = [*_on_data(run), *_found(worded_estimates(tables, problem, references[problem]))]
            text = " ".join([*_on_size(manifest, tables, run), *_on_reach(manifest, tables, run, trust), *found])
        else:
            text = "every try broke down, so there is no network to use."
        answers.append(prefixed({"problem": problem}, ["problem"] if several else [], text))
    if len(references) > MOST_SENTENCES:
        answers.append(f"The tables have {counted(len(references) - MOST_SENTENCES, 'more problem')}.")
    return Overview(" ".join(_question(manifest, tables["runs"], references)), answers)


def _question(manifest: Manifest, runs: pd.DataFrame, references: Mapping[str, ReferenceRecord]) -> Iterator[str]:
    first, *more = manifest.problems.values()
    task = f"solve {len(more) + 1} problems" if more else _task(first)
    yield f"This study trained {counted(len(runs), 'neural network')} to {task}."
    if varied := [_VARIED[factor] for factor in manifest.factors if factor != "problem"]:
        yield f"They differ in {listed(varied)}."
    if len(runs) > runs["cell"].nunique():
        yield "The same network was tried from several random starts."
    kinds = dict.fromkeys(each.kind for each in references.values() if each.kind != "none")
    if kinds:
        compared = dict.fromkeys(_COMPARED.get(kind, "an independent solution by a classical method") for kind in kinds)
        which = "Each was" if has_reference(runs).all() else "Where possible, each was"
        share = "every try" if manifest.share == 1 else f"at least {100 * manifest.share:g}% of the tries"
        yield f"{which} compared with {' or '.join(compared)}. The goal was {_goal(manifest)}, in {share}."


def _task(source: ProblemConfig) -> str:
    sought = [f"{name}({', '.join(source.arguments.get(name, source.coordinates))})" for name in source.fields]
    law = "by minimising an energy" if source.energy else f"from {counted(len(source.equations), 'equation')}"
    return f"find {listed([*sought, *source.unknowns])} {law}" + (", and from measurements" if source.data else "")


def _goal(manifest: Manifest) -> str:
    if manifest.metric == "max_error":
        return f"an error nowhere above {stated(manifest.tolerance)}"
    share = percent(manifest.tolerance, stated)
    if manifest.metric.endswith("_largest"):
        return f"a distance of at most {share} from the largest network"
    return f"an error of at most {share}"


def _on_size(manifest: Manifest, tables: Tables, run: pd.Series) -> Iterator[str]:
    network = f"{counted(run['depth'], 'layer')} of {counted(run['width'], 'neuron')}"
    if run["window_count"] > 1:
        network += f" for each of {run['window_count']} pieces in time"
    network += f" ({run['parameters']} adjustable numbers)"
    if run["reference_kind"] == "none":
        yield f"the network that fits the problem best has {network}."
        yield "There is no solution to compare it with, so its accuracy is not known."
        return
    row = alike(tables["sizes"], run, tuple(others(manifest.factors, "width"))).iloc[0]
    error, goal = _error(manifest, run), _goal(manifest)
    if run["suffices"]:
        tries = f"{row['passed']} of {counted(row['seeds'], 'try', 'tries')}"
        doubt = ", too few to tell how often it does" if row["seeds"] < FEW_SEEDS else ""
        yield f"the smallest network found to reach {goal} has {network}. It got there in {tries}{doubt}."
        yield f"The recommended one, its best try, is off by {error}."
    else:
        yield f"no size was shown to reach {goal} often enough. The best try, with {network}, is off by {error}."
    if not has_fields(run.to_frame().T).all():
        yield "Only totals computed from the solution could be compared, and not the solution itself."
    elif manifest.metric == "curve_error":
        yield f"That holds for totals computed from the solution, which itself is off by {percent(run['rel_l2'])}."
    if row["limited_by"] in _CAUSES:
        yield _CAUSES[row["limited_by"]]


def _error(manifest: Manifest, run: pd.Series) -> str:
    if manifest.metric == "max_error":
        return f"up to {near(run['error'], manifest.tolerance)}"
    return percent(run["error"], lambda error: near(error, manifest.tolerance))


def _on_reach(manifest: Manifest, tables: Tables, run: pd.Series, trust: Trust) -> Iterator[str]:
    cell, epsilon = manifest.cells[run["cell"]], trust["epsilon"]
    if not cell.region or run["reference_kind"] == "none":
        return
    names, box = manifest.problems[run["problem"]].coordinates, cell.settings.box
    yield f"It was trained only for {listed(described(box, names, 4, unlike=cell.region))}."
    if epsilon is None:
        yield "How it does beyond that could not be measured."
        return
    limit = f"{percent(epsilon, stated)} of the solution's range" if manifest.relative_epsilons else stated(epsilon)
    if not trust["distance"]:
        yield f"Do not use it beyond that: its error is over {limit} at the very edge."
        return
    text = f"Its error stays within {limit} for {past(trust['distance'], names, box, cell.region)}"
    levels = tables["generalization"]
    level = levels[(levels["cell"] == run["cell"]) & (levels["epsilon"] == epsilon)].iloc[0]
    if level["distance"] < trust["distance"]:
        text += f"; for the worst of its {level['seeds']} tries, that distance is {rounded_down(level['distance'])}"
    yield f"{text}."


def _on_data(run: pd.Series) -> Iterator[str]:
    """An error is taken against the equations' solution, and a reader could take it for this."""
    if pd.notna(run.get("misfit")):
        yield f"From the measurements themselves, it differs by {percent(run['misfit'])} of their variation."


def _found(estimates: Mapping[str, str | None]) -> Iterator[str]:
    known = [f"{name} = {text}" for name, text in estimates.items() if text]
    if known:
        more = f", and {len(known) - MOST_SENTENCES} more" if len(known) > MOST_SENTENCES else ""
        yield f"The study finds {listed(known[:MOST_SENTENCES])}{more}."
    if undecided := [name for name, text in estimates.items() if not text]:
        yield f"What is given does not decide {listed(undecided)}."
