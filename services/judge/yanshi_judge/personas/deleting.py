"""Deletes a persona, and takes it from the chats that name it without speaking."""

from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_contracts.judge.personas import Persona
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.personas import store as personas
from yanshi_judge.personas.renaming import give_to_chats
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput
from yanshi_runtime.settings.root import Settings


def delete_unused(tx: Tx, settings: Settings, editor: ChatEditor, name: str) -> Persona:
    """Returns the persona as it was. Refuses one that is a default, or that friends may hear."""
    tx.lock([name])
    persona = personas.required(tx, name)
    naming = personas.chats_naming(tx, name)
    real = [
        key
        for key in naming
        if key[0] in settings.accounts and not settings.accounts[key[0]].channel.is_sandbox
    ]
    for account, chat in real:
        if chat == ACCOUNT_DEFAULTS:
            raise BadInput("judge.personas.is_default", account=account)
    if speaking := sum(each.may_draft for each in chats.settings_of(tx, real).values()):
        raise BadInput("judge.personas.in_use", n=speaking)
    give_to_chats(tx, editor, naming, None)
    personas.delete_all_versions(tx, name)
    return persona
