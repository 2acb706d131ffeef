"""The coach's prompt."""

from collections.abc import Sequence
from functools import partial

from yanshi_contracts.common.words import say
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.responder.coaching import Coaching, Review
from yanshi_prompts.transcript import as_data, describe_persona, describe_scene, sections
from yanshi_responder.coach.manner import plan_lines
from yanshi_responder.replies.prompt import Prompt


def coach_prompt(
    snapshot: Snapshot, state: Coaching, reviews: Sequence[Review], extra: str
) -> Prompt:
    """Returns the prompt. The goal is from the coach's own table, so no summary can drop it."""
    words = partial(say, snapshot.language)
    answers = [words("responder.coach.prompt.answers", text=each) for each in state.answers]
    days = [
        words(
            "responder.coach.prompt.review",
            day=each.day,
            mood=each.mood or "?",
            done=each.today_done,
            todo=each.next_todo,
        )
        for each in reviews
    ]
    notes = [*plan_lines(snapshot, state), *answers, *days]
    ending = sections(
        {
            words("responder.coach.prompt.notes"): list(map(as_data, notes)),
            words("responder.coach.prompt.extra"): [extra],
        }
    )
    rules = "responder.coach.prompt.listening" if state.crisis else "responder.coach.prompt.rules"
    scene = describe_scene(snapshot.model_copy(update={"task": None}))
    return [
        {"role": "system", "content": words(rules, persona=describe_persona(snapshot))},
        {"role": "user", "content": f"{scene}\n\n{ending}"},
    ]
