"""What answers in the sandbox until a real model is set. It says what it is."""

import json

from yanshi_runtime.settings.models import Role

STAND_IN = "stand-in"


def stand_in_answer(role: Role) -> str:
    if role == "judge":
        reason = "No model is set, and the stand-in always replies."
        return json.dumps({"action": "reply", "attitude": "", "tone": "", "reason": reason})
    if role == "check":
        # It stands in only where the reply's model does too, whose words are fixed.
        return json.dumps({"flaw": "none", "needs_owner": "no", "reason": ""})
    if role == "summary":
        return "（替身模型不会摘要）"
    # Short enough for the reply gate to let it repeat.
    return "我是替身模型（stand-in），请先 yanshi init。"
