"""A certificate authority that only worlds trust. Its key is made by each process, and never stored."""

import ipaddress
import os
import ssl
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_KEY = ec.generate_private_key(ec.SECP256R1())
_NAME = x509.Name.from_rfc4514_string("CN=World Root CA")
_PEM = serialization.Encoding.PEM


def _certificate(subject: x509.Name, *extensions: tuple[x509.ExtensionType, bool]) -> bytes:
    now, public = datetime.now(UTC), _KEY.public_key()
    builder = x509.CertificateBuilder(
        _NAME, subject, public, x509.random_serial_number(), now - timedelta(days=1), now + timedelta(days=365)
    )
    for extension, critical in extensions:
        builder = builder.add_extension(extension, critical)
    return builder.sign(_KEY, hashes.SHA256()).public_bytes(_PEM)


AUTHORITY = _certificate(
    _NAME,
    (x509.BasicConstraints(ca=True, path_length=0), True),
    (x509.KeyUsage(False, False, False, False, False, True, True, False, False), True),
    (x509.SubjectKeyIdentifier.from_public_key(_KEY.public_key()), False),
)


@lru_cache(maxsize=256)
def context_for(host: str) -> ssl.SSLContext:
    try:
        name: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        name = x509.DNSName(host)
    certificate = _certificate(
        x509.Name.from_rfc4514_string("O=World"),
        (x509.SubjectAlternativeName([name]), False),
        (x509.AuthorityKeyIdentifier.from_issuer_public_key(_KEY.public_key()), False),
    )
    key = _KEY.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.num_tickets = 0
    with open(os.memfd_create("certificate"), "wb", buffering=0) as file:
        file.write(certificate + key)
        context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
    return context
