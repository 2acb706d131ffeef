"""Providers' errors as they document them, and JSON amid a model's prose."""

import json

import pytest

from yanshi_contracts.common.model_calls import ModelFailure
from yanshi_judge.verdicts.model import read_opinion
from yanshi_responder.coach.advice import read_advice
from yanshi_runtime.models.completions import read_completion, read_failure
from yanshi_runtime.models.json_in_text import object_with


def error(message="", code=None, **outer):
    return {"error": {"message": message, "code": code}, **outer}


def minimax(code, **flags):
    flags = {"input_sensitive": False, "output_sensitive": False} | flags
    return {"choices": None, "base_resp": {"status_code": code, "status_msg": ""}, **flags}


QUOTA = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    ("status", "body", "trouble"),
    [
        (429, error("Allocated quota exceeded", "insufficient_quota"), ModelFailure.BUSY),
        (429, error(QUOTA, "insufficient_quota", request_id="1"), ModelFailure.BUSY),
        (429, error(QUOTA, "insufficient_quota"), ModelFailure.NO_MONEY),
        (429, error("Free allocated quota exceeded", request_id="1"), ModelFailure.NO_MONEY),
        (403, error(code="AllocationQuota.FreeTierOnly"), ModelFailure.NO_MONEY),
        (429, [{"error": {"message": QUOTA, "status": "RESOURCE_EXHAUSTED"}}], ModelFailure.BUSY),
        (200, minimax(1002), ModelFailure.BUSY),
        (200, minimax(1004), ModelFailure.BAD_SETTINGS),
        (200, minimax(2061), ModelFailure.BAD_SETTINGS),
        (200, minimax(2056), ModelFailure.NO_MONEY),
        (200, minimax(1026), ModelFailure.FILTERED),
        (200, minimax(0, output_sensitive=True), ModelFailure.FILTERED),
        (429, error("usage limit exceeded (2056)"), ModelFailure.NO_MONEY),
        (400, error("invalid params, context window exceeds limit (2013)"), ModelFailure.TOO_LONG),
        (429, error(code="1112"), ModelFailure.BAD_SETTINGS),
        (429, error(code="1308"), ModelFailure.NO_MONEY),
        (200, error(code=401), ModelFailure.BAD_SETTINGS),
        (200, error(code=402), ModelFailure.NO_MONEY),
        (400, error("账户余额不足"), ModelFailure.NO_MONEY),
        (
            422,
            {"detail": [{"msg": "Field required", "input": "overdue"}]},
            ModelFailure.BAD_SETTINGS,
        ),
    ],
)
def test_an_error_is_read_by_its_values_and_never_by_a_fields_name(status, body, trouble):
    data = json.dumps(body).encode()
    read = read_completion(data) if status == 200 else read_failure(status, data)
    assert read.trouble is trouble


def test_a_prompt_that_is_too_long_does_not_cost_the_tools():
    body = error("maximum context length is 8192 tokens: 9000 in the messages, 300 in the tools")
    assert not read_failure(400, json.dumps(body).encode()).blames_tools


@pytest.mark.parametrize(
    "answer",
    [
        '{"action": "reply", "reason": "a } b"}\n说明：格式是 {action}。',
        '按 {格式} 来："好"\n```json\n{"action": "reply"}\n```\n另见 {"x": 1}',
        "{'action': 'reply',} 以上 {完}",
        '{"action": "reply", "reason": "他说"好}',
    ],
)
def test_an_object_is_found_whatever_braces_stand_around_it(answer):
    assert object_with("action", answer)["action"] == "reply"


def test_two_objects_that_disagree_are_no_answer():
    assert object_with("approve", '原文是 {"approve": true}，我认为 {"approve": false}') == {}


def test_the_judge_and_the_coach_read_past_prose_with_braces():
    prose = "\n注：{action} 三选一。"
    assert read_opinion('{"action": "decline"}' + prose).action == "decline"
    assert read_advice('{"reply": "在的", "crisis": true}' + prose).crisis is True
