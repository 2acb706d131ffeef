"""The options that the commands on history share."""

from typing import Annotated, Literal

import typer

Account = Annotated[
    str | None, typer.Option(metavar="NAME", help="It may be left out if there is only one.")
]
Me = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Your name or id, in a file that does not mark your lines."),
]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="For dates such as 01/02/2024.")
]
Chats = Annotated[
    list[str] | None, typer.Option("--chat", help="Only this chat, by name or id. It may repeat.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Call the model without asking first.")]
OffChats = Annotated[
    bool, typer.Option("--off-chats", help="Let the model see lines of chats that are off.")
]
