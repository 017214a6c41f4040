"""The ways in which work stops on purpose."""

import errno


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


def machine_fault(error: OSError) -> str:
    """The system's complaint, with what to do about it."""
    cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return f"{cause}. {'Make room' if full else 'Put that right'}, then give the same command; finished work is kept."
