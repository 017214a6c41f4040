"""The ways in which work stops on purpose."""


class Refusal(Exception):
    """The plan, the data or the register rules the work out. The message says where, what was found and what to do."""


class FitFailure(Exception):
    """These rows give no estimate. In a resample it is counted by `cause`; in an analysis it is reported."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(cause, message)
        self.cause = cause
        self.message = message

    def __str__(self) -> str:
        return self.message


class RunFailure(Exception):
    """The machine or the program is at fault, not the user's input. Finished work is kept."""
