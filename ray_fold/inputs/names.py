"""Names that came from a user's files, made safe to show."""


def printable(text: str) -> str:
    """A user's text without the control characters that a terminal would obey."""
    return text if text.isprintable() else "".join(character if character.isprintable() else "?" for character in text)


def quoted(text: str, most: int = 40) -> str:
    """The start of a user's text, for a message."""
    return repr(text if len(text) <= most else f"{text[: most - 3]}...")
