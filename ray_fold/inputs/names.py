"""Names that came from a user's files, made safe to show."""


def printable(text: str) -> str:
    """A user's text without the control characters that a terminal would obey."""
    return "".join(character if character.isprintable() else "?" for character in text)
