"""The terminal's own certificate authority, which a till trusts once, and what it signs.

The daemon never imports this: the library would take an eighth of its memory.
"""

import hashlib
import ipaddress
import re
import socket
import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from edge.errors import BadInput
from edge.service.tls import Identity

LIFETIME = timedelta(days=397)  # the most that browsers take
# Fixed, because a Pi's clock may be years out when it is first set up.
AUTHORITY_FROM, AUTHORITY_UNTIL = datetime(2020, 1, 1, tzinfo=UTC), datetime(2070, 1, 1, tzinfo=UTC)
PEM = serialization.Encoding.PEM

Key = ec.EllipticCurvePrivateKey


def issue(current: Identity | None, hosts: list[str]) -> Identity:
    """A fresh certificate for the hosts so far and these. A new host needs a new authority."""
    known = current.hosts if current else _own_names()
    names = list(dict.fromkeys([*map(checked_host, hosts), *known]))
    if current and set(names) == set(current.hosts):
        authority = x509.load_pem_x509_certificate(current.authority.encode())
        authority_key = serialization.load_pem_private_key(current.authority_key.encode(), None)
        assert isinstance(authority_key, Key)
    else:
        authority_key = ec.generate_private_key(ec.SECP256R1())
        authority = _authority(authority_key, names)
    key, start = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC) - timedelta(days=1)
    certificate = (
        certificate_builder(
            common_name("edge-verify terminal"), key, start, start + LIFETIME, is_authority=False
        )
        .issuer_name(authority.subject)
        .add_extension(x509.SubjectAlternativeName(map(alternative_name, names)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), False
        )
        .sign(authority_key, hashes.SHA256())
    )
    return Identity(
        hosts=names,
        authority=authority.public_bytes(PEM).decode(),
        authority_key=key_pem(authority_key),
        key_and_certificate=key_pem(key) + certificate.public_bytes(PEM).decode(),
        expires_s=(start + LIFETIME).timestamp(),
    )


def fingerprint(pem: str) -> str:
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).hexdigest()


def _authority(key: Key, hosts: list[str]) -> x509.Certificate:
    """It can vouch for these hosts only, so a stolen terminal cannot pose as the till's bank."""
    name = common_name(f"edge-verify {hosts[0][:40]} {x509.random_serial_number() % 2**32:08x}")
    permitted = [
        x509.IPAddress(ipaddress.ip_network(host)) if _is_address(host) else x509.DNSName(host)
        for host in hosts
    ]
    return (
        certificate_builder(name, key, AUTHORITY_FROM, AUTHORITY_UNTIL, is_authority=True)
        .issuer_name(name)
        .add_extension(x509.NameConstraints(permitted, None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )


def certificate_builder(
    name: x509.Name, key: Key, start: datetime, end: datetime, *, is_authority: bool
) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(True, False, False, False, False, is_authority, False, False, False)
    return (
        x509.CertificateBuilder()
        .subject_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(end)
        .add_extension(x509.BasicConstraints(is_authority, 0 if is_authority else None), True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _own_names() -> list[str]:
    # Not the bare host name: permitting `pharmacy` would permit a whole top-level domain.
    label = socket.gethostname().partition(".")[0].lower()
    own = [f"{label}.local"] if re.fullmatch(r"[a-z0-9-]+", label) else []
    return [*own, "localhost", "127.0.0.1", "::1"]


def checked_host(text: str) -> str:
    if _is_address(host := text.strip().lower()):
        return str(ipaddress.ip_address(host))
    if not re.fullmatch(r"[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63})*", host):
        raise BadInput(f"'{text}' is not a host name or an IP address; leave out scheme and port")
    return host


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def alternative_name(host: str) -> x509.GeneralName:
    return x509.IPAddress(ipaddress.ip_address(host)) if _is_address(host) else x509.DNSName(host)


def common_name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def key_pem(key: Key) -> str:
    plain = serialization.NoEncryption()
    return key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, plain).decode()
