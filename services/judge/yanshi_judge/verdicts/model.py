"""What the judge model is asked, and how its answer is read."""

from dataclasses import dataclass
from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.common.words import Phrase, phrase, say
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Snapshot, Verdict
from yanshi_contracts.memory.recall import SearchWords
from yanshi_contracts.responder.check import NeedsOwner
from yanshi_judge.snapshots.latest import latest_lines
from yanshi_prompts.transcript import describe_persona, describe_scene, without_history
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.models.endpoint import Messages
from yanshi_runtime.models.json_in_text import object_with
from yanshi_runtime.text.incoming import clean, cut

_TRIES = 2
_MAX_ANSWER_CHARS = 5000


_Remark = Annotated[str, BeforeValidator(lambda value: cut(clean(str(value or "")), 500))]


def _read_need(value: object) -> str | None:
    """Reads `needs_owner` as models write it. What makes no sense counts as left out."""
    word = str(value).strip().lower()
    word = {"true": "soon", "yes": "soon", "false": "no", "urgent": "now"}.get(word, word)
    return word if word in get_args(NeedsOwner) else None


class Opinion(BaseModel, frozen=True):
    action: Annotated[Verdict, BeforeValidator(lambda value: str(value).strip().lower())]
    message: _Remark = ""
    attitude: _Remark = ""
    tone: _Remark = ""
    reason: _Remark = ""
    search: SearchWords = ()
    needs_owner: Annotated[NeedsOwner | None, BeforeValidator(_read_need)] = None

    def applied_to(self, snapshot: Snapshot) -> Snapshot:
        numbered = {str(number): line.id for number, line in enumerate(snapshot.window, 1)}
        answering = numbered.get(self.message.lstrip("#"))
        return snapshot.model_copy(
            update={"attitude": self.attitude, "tone": self.tone, "answering": answering}
        )


@dataclass(frozen=True)
class JudgeAnswer:
    opinion: Opinion | None
    calls: tuple[ModelCall, ...]
    failure: str = ""
    failure_phrase: Phrase | None = None


async def ask_judge(
    model: ModelClient,
    account: str,
    snapshot: Snapshot,
    prompt: Messages | None = None,
    *,
    name: str | None = None,
) -> JudgeAnswer:
    """Asks for a verdict. It stores nothing, so a replay or an evaluation can use it too."""
    prompt = prompt or judge_prompt(snapshot)
    calls: tuple[ModelCall, ...] = ()
    for _ in range(_TRIES):
        answer = await model.ask(
            account,
            prompt,
            model=name,
            shorter_prompt=lambda: judge_prompt(without_history(snapshot)),
        )
        calls += answer.calls
        if answer.text is None:
            return JudgeAnswer(None, calls, answer.error, answer.error_phrase)
        if opinion := read_opinion(answer.text):
            return JudgeAnswer(opinion, calls)
        prompt = answer.calls[-1].messages
    senseless = phrase("judge.verdicts.not_a_verdict")
    return JudgeAnswer(None, calls, str(senseless), senseless)


def judge_prompt(snapshot: Snapshot) -> list[dict[str, Any]]:
    """Returns the prompt, with only the latest lines: most verdicts lead to no reply."""
    assert snapshot.persona is not None
    language, recent = snapshot.language, latest_lines(snapshot)
    is_cut = snapshot.is_cut or len(recent) < len(snapshot.context)
    scene = describe_scene(snapshot.model_copy(update={"context": recent, "is_cut": is_cut}))
    own = sum(line.origin in (Origin.TWIN, Origin.UNSURE) for line in recent)
    share = say(
        language, "judge.verdicts.prompt.share", own=own, all=len(recent) + len(snapshot.window)
    )
    task = say(
        language,
        "judge.verdicts.prompt.task",
        persona=describe_persona(snapshot),
        talkativeness=snapshot.persona.talkativeness,
    )
    return [{"role": "system", "content": task}, {"role": "user", "content": f"{scene}\n\n{share}"}]


def read_opinion(answer: str) -> Opinion | None:
    """Returns the verdict in an answer, even inside a code fence or with faulty punctuation."""
    try:
        return Opinion.model_validate(object_with("action", answer[:_MAX_ANSWER_CHARS]))
    except ValueError:
        return None
