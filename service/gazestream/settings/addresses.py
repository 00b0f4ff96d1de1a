"""Where brokers and servers are."""

import re
from typing import Annotated, Any, NamedTuple
from urllib.parse import unquote, urlsplit

from pydantic import PlainSerializer, PlainValidator, SecretStr
from pydantic_settings import NoDecode

PORTS = {"mqtt": 1883, "mqtts": 8883, "nats": 4222, "tls": 4222}


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def from_here(self) -> "Address":
        """Where this machine reaches a server that listens at this address."""
        return self._replace(host={"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host))

    @property
    def loopback(self) -> bool:
        return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", self.host))


class Broker(NamedTuple):
    """A broker's URL. Its text never holds the password."""

    scheme: str
    address: Address
    username: str | None = None
    password: SecretStr | None = None

    def __str__(self) -> str:
        return f"{self.scheme}://{self.address}"


def _address(value: Any) -> Address:
    parts = urlsplit(f"//{value}")
    if not parts.hostname or parts.port is None or parts.path or parts.username:
        raise ValueError("expected HOST:PORT, such as 127.0.0.1:8750")
    parts.hostname.encode("idna")  # as a socket will
    return Address(parts.hostname, parts.port)


def _broker(value: Any) -> Broker:
    if isinstance(value, Broker):
        return value
    try:
        parts = urlsplit(str(value) if "://" in str(value) else f"mqtt://{value}")
        address = Address(parts.hostname or "", parts.port or PORTS[parts.scheme])
        extra = parts.path.strip("/") or parts.query or parts.fragment
        if parts.scheme not in PORTS or not address.host.encode("idna") or extra:
            raise ValueError
    except (ValueError, KeyError):  # their own messages may quote a password
        forms = " or ".join(f"{scheme}://HOST:PORT" for scheme in PORTS)
        hint = "; a password is better set as GAZESTREAM_PASSWORD" * ("@" in str(value))
        raise ValueError(f"expected {forms}{hint}") from None
    password = SecretStr(unquote(parts.password)) if parts.password else None
    return Broker(parts.scheme, address, unquote(parts.username or "") or None, password)


_AS_TEXT = PlainSerializer(str)
HostPort = Annotated[Address, PlainValidator(_address), _AS_TEXT, NoDecode]
BrokerUrl = Annotated[Broker, PlainValidator(_broker), _AS_TEXT]
