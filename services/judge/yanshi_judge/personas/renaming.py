"""Renames a persona, in every chat that names it."""

from yanshi_contracts.judge.chats import ChatChange
from yanshi_contracts.judge.configured import PersonaRenamed
from yanshi_contracts.judge.personas import Persona
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.personas import store as personas
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput


def rename(tx: Tx, editor: ChatEditor, old: str, new: str) -> Persona:
    """Returns the persona under its new name, which must be free."""
    if "/" in new or not new.replace(".", "").strip():
        # No address could name it.
        raise BadInput("judge.personas.unusable_name")
    tx.lock([old, new])
    persona = personas.required(tx, old)
    if new == old:
        return persona
    if personas.named(tx, new):
        raise BadInput("judge.personas.name_taken", name=new)
    personas.rename_all_versions(tx, old, new)
    editor.journal.emit(tx, [PersonaRenamed(old=old, new=new, at=editor.clock.now())])
    give_to_chats(tx, editor, personas.chats_naming(tx, old), new)
    return personas.required(tx, new)


def give_to_chats(
    tx: Tx, editor: ChatEditor, keys: list[chats.ChatKey], persona: str | None
) -> None:
    """Sets these chats' persona, also where their account has left the settings."""
    for key in keys:
        if key[0] in editor.settings.accounts:
            editor.change(tx, key, ChatChange(persona=persona))
        else:
            chats.save_settings(tx, key, chats.own_settings(tx, key) | {"persona": persona})
