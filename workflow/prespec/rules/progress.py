"""Shows how far a run has come: a bar for each step on a terminal, and elsewhere a line as each step ends."""

import sys
import threading
from collections import Counter
from collections.abc import Iterable


class Progress:
    def __init__(self, steps: Iterable[str]) -> None:
        self.left = Counter(steps)
        self.lock = threading.Lock()
        self.bars = None
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
            from rich.progress import Progress as Bars

            columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
            self.bars = Bars(*columns, TimeElapsedColumn(), console=Console(stderr=True))
            self.tasks = {
                step: self.bars.add_task(step, total=count, start=False, visible=False)
                for step, count in self.left.items()
            }
            self.bars.start()

    def begin(self, step: str) -> None:
        if self.bars:
            self.bars.start_task(self.tasks[step])
            self.bars.update(self.tasks[step], visible=True)

    def finish(self, step: str) -> None:
        with self.lock:
            self.left[step] -= 1
            if self.bars:
                self.bars.advance(self.tasks[step])
            elif not self.left[step]:
                done = sum(not count for count in self.left.values())
                print(f"[{done}/{len(self.left)}] {step}", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self.bars:
            self.bars.stop()
