"""A turn's form in words, for the reply's prompt and for whoever reads the run."""

from yanshi_contracts.common.words import Language, say
from yanshi_contracts.judge.likeness.habits import TurnForm

_CHARS_IN_A_WORD = 5


def describe_form(language: Language, form: TurnForm) -> str:
    # Models count words well, and letters badly.
    unit = _CHARS_IN_A_WORD if language == "en" else 1
    lengths = " + ".join(str(max(1, round(length / unit))) for length in form.lengths)
    marks = {name: has for name, has in vars(form).items() if isinstance(has, bool)}
    described = [
        say(language, f"prompts.form.{name}.{'yes' if has else 'no'}")
        for name, has in marks.items()
    ]
    return say(language, "prompts.form.whole", n=form.bubbles, lengths=lengths, marks=described)
