import json

from hypothesis import given
from hypothesis import strategies as st

from yanshi_runtime.text.incoming import normalised, parse_json


@given(st.text(st.sampled_from('\x00\ud800\udfff\\u0d8"字😀')), st.booleans())
def test_parsed_text_can_always_be_stored(text, escaped):
    body = json.dumps({text: [text]}, ensure_ascii=escaped).encode(errors="surrogatepass")

    [(key, [value])] = parse_json(body).items()
    assert b"\x00" not in (key + value).encode()


def test_a_64_bit_id_stays_exact():
    assert parse_json(b'{"id": 8039769804391823709}') == {"id": 8039769804391823709}


def test_a_long_text_is_normalised_whole_even_under_a_million_accents():
    assert normalised("Ａ１，" * 1000) == "A1," * 1000
    assert len(normalised("\u0301\u0323" * 500_000)) == 1_000_000
