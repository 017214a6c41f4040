"""Where the things that must not be submitted go."""

from pathlib import Path

PRIVATE = "_private/"  # a job's files under this name go to the private folder

# No variable can have this name.
ROW = "(row)"  # a column of each row's position in its table, by which the analyst can look it up


def private_folder(out: Path) -> Path:
    """Beside the output folder, not in it, so that sending that folder cannot send this one."""
    return out.with_name(f"{out.name}-private")
