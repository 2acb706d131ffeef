"""Which statements and relations a chat's prompts may hold. No clock or database inside."""

from collections.abc import Collection, Iterable

from yanshi_contracts.judge.owner.about import CIRCLE, EVERYONE, Relation


def hears(audience: Collection[str], chat: str, circle: str | None) -> bool:
    """Returns whether a chat, which is in this circle, is among a statement's audience."""
    if EVERYONE in audience or (circle is not None and CIRCLE + circle in audience):
        return True
    return chat in audience and not chat.startswith(CIRCLE)


def relations_for(chat: str, relations: Iterable[Relation]) -> tuple[Relation, ...]:
    """Returns the relations as this chat may have them: a pet name stays in its private chat."""
    shown = (
        each if each.person == chat else each.model_copy(update={"calls_them": ""})
        for each in relations
    )
    return tuple(
        each for each in shown if each.relation or each.calls_them or each.closeness is not None
    )
