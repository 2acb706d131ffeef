"""How many lessons the owner gave."""

from prometheus_client import Counter

from yanshi_contracts.judge.likeness.lessons import LessonKind
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.counting import from_zero

learnt = Counter("yanshi_lessons", "Lessons that the owner gave.", ["account", "kind"])


def start_counting(settings: Settings) -> None:
    from_zero(learnt, settings.accounts, tuple(LessonKind))
