"""The promises, each as a function that lists what breaks it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime

from bench.chaos.evidence import SEND_TIMEOUT_S, Evidence
from yanshi_testkit.fakes.gewe import DOUBTS

DATABASE_BACK_S = 60


def lost(evidence: Evidence) -> Iterator[str]:
    archived = {(message["chat"], message["id"]) for message in evidence.archive}
    return (said.id for said in evidence.said if (said.chat, said.id) not in archived)


def archived_twice(evidence: Evidence) -> Iterator[str]:
    return _repeated(Counter(message["id"] for message in evidence.archive))


def uncovered(evidence: Evidence) -> Iterator[str]:
    ended = (run for run in evidence.runs if run["verdict"] and run["outcome"])
    covered = {(run["chat"], message) for run in ended for message in run["messages"]}
    heard = (said for said in evidence.said if said.chat not in evidence.chats_off)
    return (said.id for said in heard if (said.chat, said.id) not in covered)


def covered_twice(evidence: Evidence) -> Iterator[str]:
    return _repeated(Counter(message for run in evidence.runs for message in run["messages"]))


def sent_twice(evidence: Evidence) -> Iterator[str]:
    return _repeated(Counter(sent.text for sent in evidence.arrived))


def sent_to_the_wrong_chat(evidence: Evidence) -> Iterator[str]:
    silent = evidence.chats_off | evidence.chats_stale
    for sent in evidence.arrived:
        if sent.chat in silent or evidence.chat_of_answer.get(sent.text) != sent.chat:
            yield f"{sent.text} to {sent.chat}"


def called_sent_without_proof(evidence: Evidence) -> Iterator[str]:
    accepted = {(s.chat, s.text, s.id) for s in evidence.arrived if s.fault not in DOUBTS}
    for send in evidence.sends:
        claim = (send["chat"], send["text"], send["message"])
        if send["state"] == "sent" and claim not in accepted:
            yield send["id"]


def arrived_but_not_called_sent_or_unknown(evidence: Evidence) -> Iterator[str]:
    owned = {send["text"] for send in evidence.sends if send["state"] in ("sent", "unknown")}
    return (sent.text for sent in evidence.arrived if sent.text not in owned)


def sends_unsettled(evidence: Evidence) -> Iterator[str]:
    return (send["id"] for send in evidence.sends if send["state"] in ("pending", "sending"))


def sends_that_differ_from_their_draft(evidence: Evidence) -> Iterator[str]:
    texts = defaultdict(list)
    for send in evidence.sends:
        texts[send["run"]].append(send["text"])
    for run in texts.keys() | evidence.drafts.keys():
        if sorted(texts[run]) != sorted(draft := evidence.drafts.get(run, [])):
            yield f"{run}: drafted {draft}, sends {texts[run]}"


def unknown_without_a_fault(evidence: Evidence) -> Iterator[str]:
    doubted = {sent.text for sent in evidence.arrived if sent.fault in DOUBTS}
    stops = [strike for strike in evidence.strikes if strike.stops_sends]
    for send in evidence.sends:
        if send["state"] == "unknown" and send["text"] not in doubted:
            started = datetime.fromisoformat(send["started_at"]).timestamp()
            if not any(stop.start - SEND_TIMEOUT_S <= started <= stop.end for stop in stops):
                yield f"{send['id']} at {send['started_at']}: {send['reason']}"


def crashes(evidence: Evidence) -> Iterator[str]:
    """A service may refuse to start while its database is down."""
    outages = [strike.start for strike in evidence.strikes if strike.target in ("postgres", "all")]
    for crash in evidence.crashes:
        in_outage = any(0 <= crash.at - start <= DATABASE_BACK_S for start in outages)
        if not (in_outage and "PostgreSQL" in crash.last_words):
            yield f"{crash.place}: {crash.last_words}"


def complaints_of_the_audit_and_the_fakes(evidence: Evidence) -> Iterator[str]:
    return iter(evidence.complaints)


def too_few_answers(evidence: Evidence) -> Iterator[str]:
    if (share := answered_share(evidence)) < evidence.min_answered:
        yield f"{share:.0%} of addressed messages"


def faults_of_features(evidence: Evidence) -> Iterator[str]:
    return (f"{name}: {fault}" for name, f in evidence.features.items() for fault in f.faults)


def features_that_hardly_ran(evidence: Evidence) -> Iterator[str]:
    for name, played in evidence.features.items():
        if played.proven < max(1, evidence.min_proven * played.rounds):
            yield f"{name}: {played.proven} of {played.rounds} rounds"


CHECKS: tuple[Callable[[Evidence], Iterator[str]], ...] = (
    lost,
    archived_twice,
    uncovered,
    covered_twice,
    sent_twice,
    sent_to_the_wrong_chat,
    called_sent_without_proof,
    arrived_but_not_called_sent_or_unknown,
    sends_unsettled,
    sends_that_differ_from_their_draft,
    unknown_without_a_fault,
    crashes,
    complaints_of_the_audit_and_the_fakes,
    too_few_answers,
    faults_of_features,
    features_that_hardly_ran,
)


def judge(evidence: Evidence) -> dict[str, list[str]]:
    return {check.__name__: list(check(evidence)) for check in CHECKS}


def answered_share(evidence: Evidence) -> float:
    arrived = {sent.text for sent in evidence.arrived}
    spoke = {send["run"] for send in evidence.sends if send["text"] in arrived}
    answered = {each for run in evidence.runs if run["id"] in spoke for each in run["messages"]}
    addressed = {said.id for said in evidence.said if said.addressed}
    return len(addressed & answered) / max(len(addressed), 1)


def _repeated(counts: Counter[str]) -> Iterator[str]:
    return (key for key, count in counts.items() if count > 1)
