"""A refused request names each field and its cause, in either language."""

import pytest
from pydantic import Field, ValidationError

from yanshi_contracts.common.base import Body, Problem, Service
from yanshi_contracts.common.faults import faults_phrase, with_labels
from yanshi_contracts.common.forms import Hours
from yanshi_contracts.common.words import Phrase


class Form(Body):
    name: str = Field(default="a", min_length=1, max_length=3)
    count: int = Field(default=0, le=100)
    service: Service = Service.JUDGE
    hours: Hours = ""


def refusal_of(**given):
    """Returns the phrase as a client reads it from the API's answer."""
    with pytest.raises(ValidationError) as raised:
        Form(**given)
    cause = faults_phrase(raised.value.errors())
    answer = Problem(detail=str(cause), code=cause.code, arguments=cause.arguments)
    return Problem.model_validate_json(answer.model_dump_json()).phrase


@pytest.mark.parametrize(
    ("given", "chinese", "english"),
    [
        ({"name": ""}, "name：不能留空。", "name: it must not be empty."),
        ({"name": "私密的话"}, "name：最多 3 个字。", "name: it must have at most 3 characters."),
        ({"count": "多"}, "count：请填一个整数。", "count: it must be a whole number."),
        ({"{x}": 1}, "{x}：没有这一项。", "{x}: there is no such field."),
        ({"hours": "夜里"}, "hours：请填一个时段", "hours: it must be a span of hours"),
        ({"service": "x"}, "service：只能是 'ingest'、", "service: it must be one of 'ingest', "),
    ],
)
def test_a_fault_is_said_in_both_languages(given, chinese, english):
    refusal = refusal_of(**given)

    assert refusal.say("zh").startswith(chinese)
    assert refusal.say("en").startswith(english)


def test_a_form_puts_its_own_labels_on_the_faults():
    labelled = with_labels(refusal_of(name="", count=101), {"name": "名称", "count": "条数"}.get)

    assert labelled.say("zh") == "名称：不能留空。条数：不能大于 100。"


def test_a_code_from_a_newer_service_falls_back_on_its_detail():
    assert Problem(detail="It is new.", code="judge.new").phrase.say("zh") == "It is new."


def test_a_stored_phrase_that_lacks_an_argument_still_reads():
    assert Phrase("runtime.http.bare_status").say("zh") == "runtime.http.bare_status"
