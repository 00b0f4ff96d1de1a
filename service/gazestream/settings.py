"""The settings in effect: options override the environment, which overrides the config file."""

import os
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsError

from gazestream import shipped
from gazestream.core.classify.model import Degrees
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Fov, Setup
from gazestream.core.signal.zones import Topic
from gazestream.core.stream import Engine
from gazestream.errors import GazestreamError
from gazestream.model.file import DEFAULT_MODEL, load_model
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import Profile

MAX_CONFIG_BYTES = 1 << 20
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


def _sides(value: Any, unit: str = "degrees, such as 47.7x28") -> Any:
    if isinstance(value, str) and len(value := re.split("[xX×]", value.replace(",", "."))) != 2:
        raise ValueError(f"expected width x height in {unit}")
    return value


def _whole(path: Path) -> Path:
    if "\0" in str(path):
        raise ValueError("a path cannot hold a null character")
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path's raises with no home)


_AS_TEXT = PlainSerializer(str)
HostPort = Annotated[Address, PlainValidator(_address), _AS_TEXT, NoDecode]
Place = Annotated[Path, AfterValidator(_whole)]
Pixels = Annotated[float, Field(ge=1, le=1e6)]
InPixels = BeforeValidator(lambda value: _sides(value, "pixels, such as 1920x1080"))
OrOff = BeforeValidator(lambda value: None if str(value).lower() in ("off", "false") else value)


class Settings(Rules):
    """config/lab.toml explains each key."""

    model: str = DEFAULT_MODEL
    fov: Annotated[tuple[Degrees, Degrees] | None, BeforeValidator(_sides), NoDecode] = None
    screen: Annotated[tuple[Pixels, Pixels] | None, InPixels, NoDecode] = None
    setup: Setup | None = None
    explain: bool = False
    profiles: tuple[Profile, ...] = Field(default=(), max_length=64)

    broker: Annotated[Annotated[Broker, PlainValidator(_broker), _AS_TEXT] | None, NoDecode] = None
    listen: HostPort = Address("127.0.0.1", PORTS["mqtt"])
    prefix: Topic = "gazestream"
    username: str | None = None
    password: SecretStr | None = None
    password_file: Place | None = None
    ca_file: Place | None = None
    cert_file: Place | None = None
    key_file: Place | None = None

    web: Annotated[HostPort | None, OrOff, NoDecode] = Address("127.0.0.1", 8750)
    token: SecretStr | None = None
    token_file: Place | None = None
    web_origins: tuple[str, ...] = ()
    teach_folder: Place = Field(default=Path("~/gazestream-teach"), validate_default=True)
    resume: bool = True
    lsl: bool = False
    home_assistant: bool = False
    home_assistant_prefix: Topic = "homeassistant"
    vss_topic: Topic | None = None
    speed_topic: Topic | None = None
    max_streams: int = Field(default=2000, ge=1, le=1_000_000)
    log: Literal["text", "json"] = "text"

    @property
    def clustered(self) -> bool:
        """Whether the broker is a NATS address, which makes `serve` a worker."""
        return self.broker is not None and self.broker.scheme in ("nats", "tls")

    def engine(self) -> Engine:
        return Engine(load_model(self.model), self, Fov(*self.fov) if self.fov else None)

    def read_options(self) -> ReadOptions:
        fov = Fov(*self.fov) if self.fov else None
        return ReadOptions(fov, self.screen, self.setup, profiles=self.profiles)

    def credentials(self) -> tuple[str | None, str | None]:
        """The broker's user name and password."""
        url = self.broker or Broker("", self.listen)
        return url.username or self.username, secret(
            url.password or self.password, self.password_file
        )


class _Environment(BaseSettings, Settings):  # type: ignore[misc]
    """Only tells pydantic-settings the names of the keys."""


def secret(value: SecretStr | None, file: Path | None) -> str | None:
    """A secret that was given itself, or else as the file that holds it."""
    if value or not file:
        return value.get_secret_value() if value else None
    return _read(file).strip()


def load_settings(config: str | Path | None = None, **options: Any) -> Settings:
    """From a path or the name of a shipped config. Options that are None are not given."""
    path = None if config is None else shipped.find(config, "config", ".toml")
    try:
        source = EnvSettingsSource(
            _Environment, env_prefix="GAZESTREAM_", env_nested_delimiter="__"
        )
        environment = {key: value for key, value in source().items() if value != ""}
    except SettingsError as error:
        raise GazestreamError(f"a GAZESTREAM_ variable must be JSON: {error}") from None
    _refuse_misspelt_variables()
    options = {key: value for key, value in options.items() if value is not None}
    if "model" in options:  # it wins over one that was taught on the dashboard
        options["resume"] = False
    table = _table(path) if path else {}
    for key in environment:
        if key.endswith("_file"):  # it overrides the file's secret, too
            table.pop(key.removesuffix("_file"), None)
    for key, value in (environment | options).items():
        both = isinstance(value, dict) and isinstance(table.get(key), dict)
        table[key] = table[key] | value if both else value
    try:
        return Settings.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0]) if first["loc"] else ""
        where = f"{path}: {_place(first['loc'])}"
        if key in options:
            where = f"--{key.replace('_', '-')}"
        elif _holds(environment, first["loc"]):
            where = f"GAZESTREAM_{key.upper()}"
        unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        cause = "unknown key" if unknown else first["msg"].removeprefix("Value error, ")
        raise GazestreamError(f"{where}: {cause}") from None


def _refuse_misspelt_variables() -> None:
    """Only near misses, as others use the prefix too: Kubernetes sets GAZESTREAM_PORT."""
    keys = [key.upper() for key in Settings.model_fields]
    for name in os.environ:
        start, _, key = name.upper().split("__")[0].partition("_")
        near = start == "GAZESTREAM" and get_close_matches(key, keys, 1, 0.82)
        if near and key not in keys:
            raise GazestreamError(f"{name}: unknown key; did you mean GAZESTREAM_{near[0]}?")


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            if len(text := file.read(MAX_CONFIG_BYTES + 1)) > MAX_CONFIG_BYTES:
                raise GazestreamError(f"{path}: is larger than the limit of 1 MiB")
        return text
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "is not UTF-8 text"
        raise GazestreamError(f"{path}: {cause}") from None


def _table(path: Path) -> dict[str, Any]:
    text = _read(path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "is nested too deeply" if isinstance(error, RecursionError) else error
        raise GazestreamError(f"{path}: {cause}") from None
    for key, value in table.items():  # a path in a file is relative to that file
        named = isinstance(value, str) and value.isprintable()
        if named and (
            (key.endswith(("_file", "_folder")) and not value.startswith("~"))
            or (key == "model" and os.path.isfile(path.parent / value))  # noqa: PTH113
        ):
            table[key] = str(path.parent.absolute() / value)
    return table


def _holds(table: Any, keys: tuple[str | int, ...]) -> bool:
    if not isinstance(table, dict) or not keys:
        return bool(table)
    return keys[0] in table and _holds(table[keys[0]], keys[1:])


def _place(keys: tuple[str | int, ...]) -> str:
    """Such as `zones[2].rect`, counting from 1 as a reader does."""
    return "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys)[1:]
