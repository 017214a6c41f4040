"""Runs a resampling scheme as the pipeline does."""

import json

from prespec.files import json_bytes
from prespec.resampling.engine import run_block, summarise


def run_scheme(scheme, blocks=1):
    """In blocks that pass through JSON, to its part of results.json."""
    stored = [json.loads(json_bytes(run_block(scheme, block, blocks))) for block in range(blocks)]
    return summarise(scheme, stored).to_json()
