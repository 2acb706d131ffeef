"""How like the owner's real answers the twin's are: rates of form, and a small classifier."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from statistics import fmean
from typing import NamedTuple

from yanshi_contracts.judge.likeness.habits import TurnForm
from yanshi_contracts.memory.distilling import Likeness, Rate, RateName
from yanshi_runtime.text.turn_forms import form_of

MIN_PAIRS = 10
"""With fewer, the classifier has nothing to learn from."""
_FOLDS = 10
_PASSES = 12
_STEP = 0.3
_SHRINKING = 0.8
"""What is left of each weight after a pass, so that no rare feature decides alone."""
_GRAM_SIZES = (2, 3, 4)
_MAX_CHARS = 600
_WEIGHT_OF_FORM = 0.5

_RATES: dict[RateName, Callable[[TurnForm], bool]] = {
    "one_bubble": lambda form: form.bubbles == 1,
    "question": lambda form: form.ends_in_question,
    "laughter": lambda form: form.has_laughter,
    "emoji": lambda form: form.has_emoji,
    "comma": lambda form: form.has_comma,
    "catchphrase": lambda form: form.has_catchphrase,
}

Features = dict[str, float]


class Pair(NamedTuple):
    """Two answers to one moment, each as its bubbles."""

    real: Sequence[str]
    twin: Sequence[str]


def likeness(pairs: Sequence[Pair], catchphrases: Collection[str]) -> Likeness:
    own = [form_of(pair.real, catchphrases) for pair in pairs]
    twin = [form_of(pair.twin, catchphrases) for pair in pairs]
    return Likeness(
        rates=tuple(
            Rate(name=name, own=fmean(map(holds, own)), twin=fmean(map(holds, twin)))
            for name, holds in _RATES.items()
        ),
        told_apart=fmean(picks(pairs)) if len(pairs) >= MIN_PAIRS else None,
    )


def picks(pairs: Sequence[Pair]) -> list[float]:
    """Returns 1 for each pair whose real answer was picked, 0 for the twin's, and a half for a tie.

    The classifier is a logistic regression, and judges only pairs that it was not fitted on.
    """
    differences = [_difference(_features(pair.real), _features(pair.twin)) for pair in pairs]
    margins = [0.0] * len(pairs)
    for fold in range(_FOLDS):
        weights = _fitted([each for n, each in enumerate(differences) if n % _FOLDS != fold])
        for n in range(fold, len(pairs), _FOLDS):
            margins[n] = _margin(weights, differences[n])
    return [0.5 if margin == 0 else float(margin > 0) for margin in margins]


def _fitted(differences: list[Features]) -> Features:
    weights: Features = defaultdict(float)
    chance = random.Random(0)
    for number in range(_PASSES):
        chance.shuffle(differences)
        for name in weights:
            weights[name] *= _SHRINKING
        for difference in differences:
            error = 0.5 - 0.5 * math.tanh(_margin(weights, difference) / 2)
            step = _STEP * error / math.sqrt(1 + number)
            for name, value in difference.items():
                weights[name] += step * value
    return weights


def _margin(weights: Features, difference: Features) -> float:
    return sum(weights.get(name, 0) * value for name, value in difference.items())


def _difference(real: Features, twin: Features) -> Features:
    return {name: real.get(name, 0) - twin.get(name, 0) for name in real | twin}


def _features(bubbles: Sequence[str]) -> Features:
    """Returns a turn's runs of characters, and its bubbles, length and marks."""
    text = "\n" + "\n".join(bubbles)[:_MAX_CHARS] + "\n"
    grams = Counter(
        text[start : start + size] for size in _GRAM_SIZES for start in range(len(text) - size + 1)
    )
    norm = math.hypot(*grams.values())
    form = form_of(bubbles)
    of_form = {name: float(has) for name, has in vars(form).items() if isinstance(has, bool)}
    of_form |= {"log_bubbles": math.log(form.bubbles), "log_length": math.log(len(text))}
    return {gram: count / norm for gram, count in grams.items()} | {
        name: _WEIGHT_OF_FORM * value for name, value in of_form.items()
    }
