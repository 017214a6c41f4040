"""A process that does one job after another, so that a run pays for each import once.

Jobs arrive on standard input and their outcomes leave on standard output, one JSON value a line.
"""

import gc
import json
import os
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue

from prespec.errors import Refusal, machine_fault
from prespec.rules.finished import finish
from prespec.rules.jobs import DOCUMENT_RULES, parse_job


def main() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    requests: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    # Imports and page layout make millions of objects and little garbage; the default threshold rescans them often.
    gc.set_threshold(100_000, 20, 100)
    for module in sys.argv[1:]:
        # Whatever is wrong will be met again, and reported, by the job that needs this module.
        with suppress(Exception):
            import_module(module)
    while True:
        print(json.dumps(_attempt(requests.get())), file=replies, flush=True)


def _listen(requests: SimpleQueue[str]) -> None:
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)  # The run has ended or been killed. Writes are atomic, so stopping anywhere is safe.


def _attempt(line: str) -> dict[str, str]:
    try:
        job = parse_job(line)
        kind = "document" if job.rule in DOCUMENT_RULES else "statistics"
        stage = getattr(import_module(f"prespec.rules.{kind}_stages"), job.rule)
        finish(Path(job.output), stage(job))
    except Refusal as refusal:
        return {"refusal": str(refusal)}
    except OSError as error:
        return {"error": machine_fault(error)}
    except MemoryError:
        return {"error": "there is not enough memory. Try fewer --cores."}
    except Exception:
        return {"error": f"an internal error.\n{traceback.format_exc()}"}
    return {}


if __name__ == "__main__":
    main()
