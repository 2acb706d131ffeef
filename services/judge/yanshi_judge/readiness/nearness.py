"""How alike two answers are in form, whatever they say."""

from yanshi_runtime.text.turn_forms import form_of


def nearness(draft: str | None, answer: str | None) -> float | None:
    """Returns the mean of three shares: of length, of bubbles, and of marks such as an emoji."""
    if not (draft and answer):
        return None
    one, other = form_of(draft.split("\n")), form_of(answer.split("\n"))
    marks = [(has, getattr(other, name)) for name, has in one if isinstance(has, bool)]
    # Marks that neither uses would make any two plain lines look alike.
    used = [ours == theirs for ours, theirs in marks if ours or theirs]
    shares = (
        _ratio(sum(one.lengths), sum(other.lengths)),
        _ratio(one.bubbles, other.bubbles),
        sum(used) / len(used) if used else 1,
    )
    return sum(shares) / len(shares)


def _ratio(one: int, other: int) -> float:
    return min(one, other) / max(one, other, 1)
