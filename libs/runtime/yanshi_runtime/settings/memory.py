"""`[memory]`: how much the twin learns, and when."""

from pydantic import Field

from yanshi_runtime.settings.section import Section


class Memory(Section):
    daily_tokens: int = Field(default=200_000, ge=0)
    """What each account may spend on learning in a day. The rest waits; 0 turns learning off."""
    daily_embedding_tokens: int = Field(default=50_000_000, ge=0)
    """What the embedding model may take in a day of UTC, for all accounts. 0 is no limit."""
    daily_style_studies: int = Field(default=2, ge=0, le=100)
    """How many times a day each account's lessons may be searched for a pattern. 0 is never."""
    batch_messages: int = Field(default=20, ge=1, le=100)
    """A chat is learnt from once this many of its messages are waiting."""
    digest_hour: int = Field(default=4, ge=0, le=23)
    """The hour, in the account's time zone, at which smaller batches are learnt from too."""
