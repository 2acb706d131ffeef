"""Token counts without a tokenizer, which would fit one provider only."""

from yanshi_runtime.text.incoming import cut


def estimate_tokens(text: str) -> int:
    """Counts a token for each Chinese character, and one for four characters of ASCII."""
    wide = (len(text.encode()) - len(text)) // 2
    return wide + (len(text) - wide + 3) // 4


def cut_to_tokens(text: str, max_tokens: int) -> str:
    while (tokens := estimate_tokens(text)) > max(max_tokens, 16):
        text = cut(text, max(8, len(text) * max_tokens // tokens - 1))
    return text
