"""The explanations of a method's parameters, for `help()` and `knnbench methods`.

A method explains its own parameters in a numpydoc "Parameters" section of its function's docstring.
The parameters that several built-in methods share are explained below, and a method's own entry
takes precedence. Types and defaults come from the function's signature.
"""

import inspect
import re
from typing import Any, NamedTuple

from knnbench.methods.method import LibraryMethod, Method
from knnbench.methods.parameter_checks import parameter_schema

_SHARED_PARAMETERS = """
k
    The number of nearest neighbours that predict a row.
size
    The number of prototypes or, as a float up to 1.0, their share of the training rows: 1 is one
    prototype, and 1.0 is all rows. At 0, `price` decides how many there are.
price
    The number of training errors that a prototype must save in order to be kept. A higher price
    gives fewer prototypes. At 0, it is chosen from the number of rows. It is ignored if `size` is
    set.
class_weight
    "uniform" or None gives every row the same weight. "balanced" gives every class the same total
    weight, which protects rare classes. A dict gives the weight of each row of a class by its
    label, such as {"fraud": 20}, and any other class has the weight 1.
reduction
    The share of the training rows to remove. It is ignored if `size` is set.
n_jobs
    The number of threads, which does not change the result. None means 1, -1 means all the cores
    that the process may use, and -2 means all but one.
evaluations
    The budget of the search. Scoring one subset on all training rows costs one evaluation.
population
    The number of candidate solutions in each generation.
alpha
    The weight of accuracy in the fitness, which is alpha * accuracy + (1 - alpha) * reduction.
initial_density
    The probability that a subset of the first generation contains any given row.
pressure
    The selection pressure of linear ranking: the expected number of children of the fittest member.
crossover
    The probability that two parents are crossed. Otherwise their children start as copies.
exchange_probability
    The probability that crossover exchanges a row that only one of the two parents contains.
mutation
    The probability, for each row, that mutation adds it to a subset or removes it.
mutation_to_one
    The probability, for each row outside a subset, that mutation adds it.
mutation_to_zero
    The probability, for each row of a subset, that mutation removes it.
max_k
    The largest number of neighbours to try. The k with the lowest validation error is used.
validation
    How k is chosen. "leave-one-out" predicts each training row from all the others. "tail" predicts
    the last training rows, in the order of the data, from the earlier ones.
tail_share
    The share of the training rows that is held out when `validation` is "tail".
base
    The regressor for a single target: k-NN with k chosen by leave-one-out, ridge regression, or
    100 bagged regression trees.
folds
    The number of inner folds that give the out-of-fold estimates of the targets.
"""
# A section ends at the next underlined heading, or with the docstring.
_SECTION = re.compile(r"^Parameters\n-+\n(.*?)(?=^\S[^\n]*\n-+$|\Z)", re.MULTILINE | re.DOTALL)
_ENTRY = re.compile(r"^(\w+(?:, \w+)*).*\n((?:(?: +.*)?\n)+)", re.MULTILINE)


class Parameter(NamedTuple):
    name: str
    accepts: str  # such as "int >= 1", or empty if the annotation does not say
    default: Any  # `inspect.Parameter.empty` if a value is required
    meaning: str  # empty if nothing explains it


def describe_parameters(method: Method) -> list[Parameter]:
    is_library = isinstance(method, LibraryMethod)
    function = method.estimator if isinstance(method, LibraryMethod) else method.function
    section = _SECTION.search(inspect.getdoc(function) or "")
    # A user's `alpha` or `size` may mean something else than ours.
    meanings = _entries(_SHARED_PARAMETERS) if method.is_built_in else {}
    meanings |= _entries(section[1]) if section else {}
    return [
        Parameter(
            name,
            "" if is_library else _accepted_values(*parameter_schema(function, name)),
            default,
            meanings.get(name, ""),
        )
        for name, default in method.defaults.items()
    ]


def describe_method(method: Method) -> str:
    """Return the docstrings of the method's module and function, without their parameters."""
    # A built-in method is described by its module, and its function's summary would repeat that.
    documented = [method.module] if method.is_built_in else [method.module, method.function]
    texts = (_SECTION.sub("", inspect.getdoc(each) or "").strip() for each in documented)
    return "\n\n".join(filter(None, texts))


def _entries(section: str) -> dict[str, str]:
    return {
        name: " ".join(text.split())
        for names, text in _ENTRY.findall(section + "\n")
        for name in names.split(", ")
    }


def _accepted_values(kind: Any, schema: dict[str, Any]) -> str:
    if "description" in schema:
        return schema["description"]
    if "enum" in schema:
        return "{" + ", ".join(map(repr, schema["enum"])) + "}"
    signs = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
    limits = " and ".join(f"{sign} {schema[key]}" for key, sign in signs.items() if key in schema)
    return f"{kind.__name__} {limits}".strip() if isinstance(kind, type) else ""
