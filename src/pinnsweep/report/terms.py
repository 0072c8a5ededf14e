"""The terms that a page uses, each defined where the reader first meets it."""

import re
from typing import NamedTuple

from markupsafe import Markup


class Term(NamedTuple):
    name: str
    pattern: str
    meaning: str


# fmt: off
TERMS = [Term(*each) for each in (
    ("width", r"widths?", "The number of neurons in each hidden layer of a network."),
    ("depth", r"depths?", "The number of hidden layers."),
    ("parameters", r"parameters", "The numbers in a network that training adjusts. Their count is its size."),
    ("activation", r"activation|tanh|silu|relu", "The function that each neuron applies: tanh, sin, silu or relu."),
    ("seed", r"seeds?", "One try at training a network, from its own random start."),
    ("fresh seed", r"fresh seeds?", "One that played no part in choosing the width, or in setting the figure."),
    ("cell", r"cells?", "One combination of a study's settings. Its networks differ only in their seed."),
    ("optimizer", r"optimizer|under (adam|auto|lm|lbfgs|ssbroyden)",
     "The method of training. adam follows the slope in many small steps. lbfgs, lm and ssbroyden also use the "
     "curvature, and usually get much further; auto picks among those."),
    ("reference", r"reference", "The solution, found without these networks, that they are compared with."),
    ("error", r"median error|error over the variation",
     "Unless another is named, the L2 error over the variation: the root mean square distance from the reference, "
     "divided by the reference's standard deviation. 1e-3 stands for 0.001, or 0.1%, and 1 is no better than a "
     "constant. It is taken where the network was trained, for the field that is worst."),
    ("relative L1, L2 error", r"relative L[12]",
     "The mean (L1) or root mean square (L2) distance from the reference, divided by the same mean of the reference."),
    ("loading curves", r"loading curves?", "The problem's quantities, such as an energy, as the load grows."),
    ("tolerance", r"tolerance|meets|passed", "The largest error that the study accepts. A seed within it has passed."),
    ("suffices", r"suffices?|sufficient",
     "A width suffices where enough of its seeds meet the tolerance: the share that the study's goal names."),
    ("95% interval", r"95% interval", "Where the true share of seeds that pass lies, with 95% confidence."),
    ("plateau", r"plateau",
     "It starts at the width from which going wider at most halves the median error. Errors on it still differ."),
    ("loss", r"loss",
     "What training makes small: how far a network is from satisfying the equations, and any measurements, or else its "
     "energy. It needs no reference, and is not the error. Unseen points are those that training did not use."),
    ("fit", r"fitted directly|fits to the|fit width",
     "A network trained on the reference's values, to show what its size can represent. It solves nothing. The fit "
     "width is the narrowest at which any network met the tolerance."),
    ("limited by", r"limited by", "Why no width suffices: the networks' size, their training, or the reference."),
    ("outcome of a fit", r"levelled|unfinished",
     "met: within the tolerance. levelled: more effort would not get there. unfinished: its time ran out. coarse: "
     "the reference cannot tell."),
    ("literature", r"literature", "The published network that the study's author gave for comparison."),
    ("diverged", r"diverged", "Training broke down. Such a seed counts as a failure, with infinite error (inf)."),
    ("stalled", r"stalled", "Training stopped making progress."),
    ("stop reason", r"stop reason", "Why training ended, such as max_steps: it had used up its steps."),
    ("training domain", r"training domain|training on",
     "The part of the domain on which a network was trained. Where it cuts off a face with a condition, the new face "
     "takes its values from the reference."),
    ("\u03b5 (epsilon)", "\u03b5|within \\d\\S* (up to|at least)|trusted range for",
     "The largest error that is accepted at any one point outside the training domain."),
    ("trusted range", r"trusted|distance past|within \d\S* (up to|at least)",
     "The training domain, and the distance past it up to which the error stays within \u03b5 everywhere. For a cell, "
     "that distance is the least of its seeds'."),
    ("g_l (reach)", r"g_l",
     "For one network, the length, area or volume outside the training domain, and joined to it, on which the error "
     "stays within \u03b5."),
    ("G_l (generalization level)", r"(?-i:G_l)", "The least g_l among a cell's seeds."),
    ("censored", r"censored",
     "The error was still within \u03b5 where the domain ends, so the true figure is at least the one shown."),
    ("Markov's bounds", r"Markov",
     "Upper limits on the chance that a new seed reaches a given g_l, from the mean m-th power of the seeds' own."),
    ("p", r"adjusted p|Mann-Whitney",
     "The chance of so large a difference if the setting had no effect. The adjusted p allows for making many tests "
     "(Holm's correction). Kruskal's test compares all of a setting's values, and Mann-Whitney's two of them."),
    ("effect size", r"effect size", "How much a setting matters, from 0 (not at all) to 1 or -1 (wholly)."),
    ("standard error", "standard errors?|\u00b1",
     "The uncertainty that the data's noise leaves in an estimate, written after \u00b1. If the equations are right, "
     "the true value is within two of them about 19 times in 20."),
    ("reached", r"reached\b.*reference|reference.*\breached\b(?! \d)|that reaches it",
     "An estimate has reached the reference's if they differ by less than the tolerance, or than noise explains."),
    ("spread", r"median spread|its variation",
     "A seed's distance from the median of its cell's seeds, over that median's variation. It bounds no error."),
    ("fields", r"fields?",
     "The functions to find. In the formulas, a coordinate as a subscript, a prime or diff is a derivative."),
    ("region", r"region",
     "The part of the domain on which the problem is posed. + unites shapes, - cuts one out, & intersects them, and "
     "box is the whole domain."),
    ("dn, n", r"dn ?\(|n [xyz]", "The derivative along the boundary's outward normal, and that normal."),
    ("[i, j]", r"\w+ \[ \d+( , \d+)? \]", "An entry of a matrix or a vector. Rows and columns count from 0."),
    ("energy", r"the integral of", "The solution is the function that makes it least."),
    ("load", r"loads?",
     "A constant that is stepped through values. Each has a network, trained on from the one before."),
    ("ansatz", r"ansatz",
     "How the fields are built from the network's raw outputs N1, N2, ..., so that some conditions hold exactly."),
    ("quantities", r"quantities", "Each is the integral of its formula, over the training domain or where it says."),
    ("sampler", r"sampler", "How the training points are placed."),
    ("features", r"features?", "Inputs that a network gets besides the coordinates."),
    ("windows", r"windows", "Pieces in time, each with a network of its own."),
)]
# fmt: on


class Glossary:
    """Knows which terms a page has defined so far."""

    def __init__(self) -> None:
        self._open: set[Term] = set()
        self._any: set[Term] = set()

    def new_in(self, html: str, folded: bool = False) -> list[Term]:
        """With those that their meanings use. What a folded part defines, the reader may not have seen."""
        known, text = self._any if folded else self._open, Markup(str(html).replace("><", "> <")).striptags()
        found: set[Term] = set()
        while new := {t for t in {*TERMS} - known - found if re.search(rf"(?<!\w)({t.pattern})(?!\w)", text, re.I)}:
            found |= new
            text = " ".join(term.meaning for term in new)
        known |= found
        self._any |= found
        return [term for term in TERMS if term in found]

    def used(self) -> list[Term]:
        return sorted(self._any, key=lambda term: term.name.lower())
