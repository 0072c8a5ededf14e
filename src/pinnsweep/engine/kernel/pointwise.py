"""The problem's own code: from the network's slots to the loss, and back to seeds for the reverse pass."""

from llvmlite import ir

from pinnsweep.engine.kernel.compiler import Target
from pinnsweep.engine.kernel.elementary import Elementary
from pinnsweep.engine.kernel.table import POINTWISE
from pinnsweep.engine.kernel.vectors import DOUBLE, Code
from pinnsweep.objective.forms import Form
from pinnsweep.problem.evaluate import evaluate


def write_pointwise(module: ir.Module, target: Target, form: Form, per_site: int, rows: bool) -> None:
    """Seeds are the loss's gradient or, with `rows`, that of each value times the weight's root."""
    code = Code(module, "pointwise", POINTWISE, target.vector)
    data, slots, seeds, out = (argument.pointer(code.vector) for argument in code.arguments[:4])
    count, library, total = len(form.slots), Elementary(code), code.variable(0.0)
    with code.loop(code.arguments[4]) as v:
        columns = data + (v * (form.sites * per_site + form.columns + 1) + form.sites * per_site)
        known = [slots[v * count + i] for i in range(count)] + [columns[i] for i in range(form.columns)]
        results = evaluate(form.values + form.partials, dict(zip(form.symbols, known)), library)
        values, partials = results[: len(form.values)], results[len(form.values) :]
        weight = columns[form.columns]
        if rows:
            root = library.sqrt(weight)
            for i, value in enumerate(values):
                out[v * len(values) + i] = root * value
            for i, partial in enumerate(partials):
                seeds[v * len(partials) + i] = root * partial
        else:
            total[0] += weight * sum(value if form.is_summed else value * value for value in values)
            factors = [weight if form.is_summed else weight * 2.0 * value for value in values]
            for i in range(count):
                seeds[v * count + i] = sum(f * partial for f, partial in zip(factors, partials[i::count]))
    code.finish(code.sums([total[0]])[0].converted(DOUBLE))
