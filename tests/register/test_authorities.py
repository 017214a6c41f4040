"""Replies as authorities really send them, and keys that are retired after they have signed."""

import subprocess
from datetime import UTC, datetime, timedelta
from time import sleep

import pytest
from rfc3161_client import decode_timestamp_response

from prespec.errors import Refusal
from prespec.plan.load import load_plan
from prespec.register.actions import register_plan
from prespec.register.chain import read_entries, register_path
from prespec.register.signatures import check_signature, sign_plan
from prespec.register.timestamps import check_token, read_roots, record_token, timestamp_request

CONFIG = """\
[tsa]
default_tsa = authority
[authority]
serial = serial
signer_cert = authority.pem
signer_key = authority.key
certs = chain.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
ess_cert_id_alg = sha256
[req]
distinguished_name = name
[name]
"""
IS_CA = "-addext basicConstraints=critical,CA:true"
CERTIFICATES = {
    "stranger": IS_CA,
    "root": IS_CA,
    "middle": f"-CA root.pem -CAkey root.key {IS_CA}",
    # The longest, so that DER would put it last, where OpenSSL puts it first.
    "authority": "-CA middle.pem -CAkey middle.key -addext extendedKeyUsage=critical,timeStamping "
    f"-addext nsComment={'x' * 99}",
}


def openssl(folder, arguments):
    return subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True).stdout


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authority")
    (folder / "tsa.cnf").write_text(CONFIG)
    (folder / "serial").write_text("01\n")
    for name, options in CERTIFICATES.items():
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        openssl(folder, f"req -x509 -days 2 -config tsa.cnf {key} -subj /CN={name} -out {name}.pem {options}")
    return folder


@pytest.fixture
def plan(study):
    register_plan(load_plan(study.path))
    return load_plan(study.path)


def reply_to(plan, authority, chain=("middle",)):
    (authority / "chain.pem").write_text("".join((authority / f"{name}.pem").read_text() for name in chain))
    (authority / "request.tsq").write_bytes(timestamp_request(plan))
    openssl(authority, "ts -reply -config tsa.cnf -queryfile request.tsq -out reply.tsr")
    assert b"OK" in openssl(authority, "ts -verify -in reply.tsr -queryfile request.tsq -CAfile root.pem")
    return (authority / "reply.tsr").read_bytes()


def entries(plan):
    return read_entries(register_path(plan.path))


@pytest.mark.parametrize("chain", [["middle"], ["root", "middle"], ["authority", "middle", "root"]])
def test_certificates_may_come_in_any_order(plan, authority, chain):
    reply = reply_to(plan, authority, chain)
    with pytest.raises(ValueError, match="Ordering"):
        decode_timestamp_response(reply)
    token = record_token(plan, reply)
    check_token(token, entries(plan), read_roots(authority / "root.pem"))
    with pytest.raises(Refusal, match="trusted root"):
        check_token(token, entries(plan), read_roots(authority / "stranger.pem"))


def test_granted_with_modifications_is_granted_and_a_damaged_reply_is_not(plan, authority):
    reply, roots = reply_to(plan, authority), read_roots(authority / "root.pem")
    token = record_token(plan, reply.replace(bytes.fromhex("3003020100"), bytes.fromhex("3003020101"), 1))
    check_token(token, entries(plan), roots)
    for size in range(0, len(reply), 97):
        with pytest.raises(Refusal, match="not an RFC 3161"):
            record_token(plan, reply[:size])
    with pytest.raises(Refusal, match="trusted root"):
        check_token(record_token(plan, reply[:-1] + bytes([reply[-1] ^ 1])), entries(plan), roots)


def test_a_retired_key_is_good_only_at_the_time_of_a_trusted_later_token(plan, authority, tmp_path):
    def check(valid_before, root="root.pem"):
        signers = tmp_path / "signers"
        local = f"{valid_before.astimezone():%Y%m%d%H%M%S}"
        signers.write_text(f'a@example.org valid-before="{local}" {(tmp_path / "key.pub").read_text()}')
        return check_signature(signature, entries(plan), signers, root and authority / root)

    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    record_token(plan, reply_to(plan, authority))
    signature = sign_plan(plan, tmp_path / "key", "a@example.org", "Approved")
    assert check(datetime.now(UTC) + timedelta(days=1)) == ""
    with pytest.raises(Refusal, match=r"has expired.*Only a later timestamp"):
        check(datetime.now(UTC) - timedelta(days=1))

    dated = datetime.fromisoformat(record_token(plan, reply_to(plan, authority)).token_time)
    sleep(1.1)  # A key expires by whole seconds.
    assert "has since expired, but was good at" in check(dated)
    with pytest.raises(Refusal, match=r"has expired.*was not valid at"):
        check(dated - timedelta(seconds=1))
    for root in (None, "stranger.pem"):
        with pytest.raises(Refusal, match=r"has expired.*--root"):
            check(dated, root)
