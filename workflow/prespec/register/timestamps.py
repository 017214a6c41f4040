"""RFC 3161 tokens, by which an authority says that the chain up to an entry existed at a time."""

import base64
import hashlib
import http.client
import urllib.request
from contextlib import suppress
from pathlib import Path

from cryptography import x509
from rfc3161_client import (
    HashAlgorithm,
    PKIStatus,
    TimestampRequestBuilder,
    TimeStampResponse,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from prespec.der import normalised
from prespec.errors import Refusal
from prespec.plan.load import PlanFile
from prespec.register.assessment import chain_to_attest
from prespec.register.chain import TIME_FORMAT, open_register, read_given, register_path
from prespec.register.entries import Entry, TimestampEntry

TIMEOUT_SECONDS = 30
MAX_REPLY_BYTES = 1_000_000


def timestamp_request(plan_file: PlanFile) -> bytes:
    """It holds a hash of the last entry's hash, and nothing of the plan or the data."""
    message = chain_to_attest(plan_file)[-1].hash.encode()
    return TimestampRequestBuilder().data(message).hash_algorithm(HashAlgorithm.SHA256).build().as_bytes()


def ask_authority(url: str, request: bytes) -> bytes:
    if not url.lower().startswith(("http://", "https://")):
        raise Refusal(f"The authority's address must start with https:// or http://, but is {url}.")
    try:
        query = urllib.request.Request(url, request, {"Content-Type": "application/timestamp-query"})
        with urllib.request.urlopen(query, timeout=TIMEOUT_SECONDS) as response:
            return bytes(response.read(MAX_REPLY_BYTES))
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Refusal(
            f"The timestamp authority gave no reply ({error}), and nothing was recorded. Check its address, or "
            "write a request with --request and take it to the authority by hand."
        ) from error


def record_token(plan_file: PlanFile, reply: bytes) -> TimestampEntry:
    """The register may have grown since the request; the token itself says which entry it covers."""
    response = _granted(reply)
    token = base64.b64encode(reply).decode()
    with open_register(register_path(plan_file.path)) as register:
        covered = next((entry for entry in register.entries if _dates(response, entry)), None)
        if covered is None:
            raise Refusal(
                f"The token is for no entry of {register.path}. Use the reply to a request that --request wrote "
                "for this register."
            )
        for entry in register.entries:
            if isinstance(entry, TimestampEntry) and entry.token == token:
                return entry
        return register.append(TimestampEntry(covers=covered.sequence, token_time=_time(response), token=token))


def read_roots(path: Path) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(read_given(path))
    except ValueError as error:
        raise Refusal(f"{path} holds no certificate in PEM form (-----BEGIN CERTIFICATE-----).") from error


def check_token(entry: TimestampEntry, entries: list[Entry], roots: list[x509.Certificate]) -> None:
    """Without roots, only that the token is about this chain; who issued it is then unknown."""
    response = _granted(base64.b64decode(entry.token))
    covered = entries[entry.covers - 1]
    if not _dates(response, covered) or _time(response) != entry.token_time:
        raise Refusal("it was issued for other entries, or at another time, than the register says")
    if roots:
        try:
            VerifierBuilder(roots=roots).build().verify_message(response, covered.hash.encode())
        except VerificationError as error:
            raise Refusal(f"it does not lead back to the trusted root ({error})") from error


def proven_time(entry: Entry, entries: list[Entry], roots: list[x509.Certificate]) -> str | None:
    """The earliest time by which a trusted authority says that the entry existed."""
    times = []
    for token in entries:
        if roots and isinstance(token, TimestampEntry) and token.covers >= entry.sequence:
            with suppress(Refusal):
                check_token(token, entries, roots)
                times.append(token.token_time)
    return min(times, default=None)


def _granted(reply: bytes) -> TimeStampResponse:
    try:
        response = decode_timestamp_response(normalised(reply))
    except ValueError as error:
        raise Refusal("The reply is not an RFC 3161 timestamp reply (a .tsr file, in DER form).") from error
    if response.status != PKIStatus.GRANTED:
        cause = "; ".join(response.status_string) or f"status {response.status}"
        raise Refusal(f"The authority declined the request: {cause}")
    return response


def _dates(response: TimeStampResponse, entry: Entry) -> bool:
    return response.tst_info.message_imprint.message == hashlib.sha256(entry.hash.encode()).digest()


def _time(response: TimeStampResponse) -> str:
    return response.tst_info.gen_time.strftime(TIME_FORMAT)
