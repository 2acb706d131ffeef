"""`yanshi persona test`: asks, and shows real beside twin."""

from pathlib import Path

from yanshi_cli.history.consent import Consent
from yanshi_cli.history.loading import save
from yanshi_cli.inspection.costs import spent
from yanshi_cli.terminal import show, show_table
from yanshi_contracts.common.words import say
from yanshi_contracts.memory.distilling import BlindTestAsk, Likeness, StyleScore
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.blind_test import BlindTest
from yanshi_prompts.transcript import as_data
from yanshi_responder.replies.prompt import reply_prompt
from yanshi_runtime.errors import SetupError


def put_to_the_test(archive: Archive, ask: BlindTestAsk, consent: Consent, out: Path) -> None:
    test = BlindTest(archive, ask)
    offered = test.offers(reply_prompt)
    if offered.may_have_seen:
        show("This persona kept no exchanges back, so it may have seen these.")
    if (offer := consent.choose(offered.offers)) is None:
        raise SetupError("history.tasks.all_chats_off")
    what = f"{offer.exchanges} exchanges with the lines before them, others' too, each twice"
    if not consent.to_send(offer, what):
        return
    tested = test.run(with_off=bool(offer.off_chats))
    for each in tested.rounds:
        twin = " / ".join(each.twin) or f"({each.failure})"
        rows = [("them", each.heard), ("you", " / ".join(each.real)), ("twin", twin)]
        show_table([(who, as_data(text)) for who, text in rows])
        show("")
    show(*spent(tested.usage))
    if tested.score is None or tested.likeness is None or tested.html is None:
        raise SetupError("cli.history.no_score")
    _show_likeness(tested.likeness)
    _show_score(tested.score)
    save(out, tested.html)
    show(f"Which one is me? Open {out}. It holds real lines, so mind whom you show it to.")


def _show_likeness(likeness: Likeness) -> None:
    rates = [
        (say("en", f"history.persona.rate.{rate.name}"), f"{rate.own:.0%}", f"{rate.twin:.0%}")
        for rate in likeness.rates
    ]
    show_table([("", "you", "twin"), *rates])
    if likeness.told_apart is None:
        show(say("en", "history.persona.too_few_to_tell"), "")
    else:
        show(say("en", "history.persona.told_apart", share=likeness.told_apart), "")


def _show_score(score: StyleScore) -> None:
    show(f"Style distance from your {score.answers} real answers (lower is closer):")
    ends = {"your own other lines": score.own, "the twin": score.twin, "a bare prompt": score.bare}
    show_table([(f"  {name}", f"{value:.3f}") for name, value in ends.items()])
    if score.closeness is None:
        show("A bare prompt is as close as you are, so the scale says nothing. Raise --count.")
    else:
        show(f"The twin is {score.closeness:.0%} of the way from a bare prompt to you.")
