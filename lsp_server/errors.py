"""The one exception that Hashline raises on purpose."""

NOTHING_WRITTEN = "Nothing was written. "


class HashlineError(Exception):
    """A refusal or a bad input.

    `code` is stable and meant for programs, `message` names the cause and the place, and
    `details` holds whatever else a program could act on, as JSON values.
    """

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details

    def describe(self) -> str:
        """The message with its code at the end of the first line."""
        first, newline, rest = self.message.partition("\n")
        return f"{first} [{self.code}]{newline}{rest}"

    def detached(self) -> "HashlineError":
        """A copy to keep. It has no traceback, whose frames would keep all that they refer to."""
        copy = type(self).__new__(type(self), *self.args)
        vars(copy).update(vars(self))
        return copy

    def prefixed(self, words: str) -> "HashlineError":
        return HashlineError(self.code, words + self.message, **self.details)
