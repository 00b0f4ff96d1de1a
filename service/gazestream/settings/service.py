"""All settings: those of streams, and those of the service around them."""

import os
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import NoDecode

from gazestream.core.engine import GENERAL, Engine, table_of
from gazestream.core.samples import Fov
from gazestream.core.signal.zones import Topic
from gazestream.errors import GazestreamError
from gazestream.model.file import load_model
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import Profile
from gazestream.settings.addresses import PORTS, Address, Broker, BrokerUrl, HostPort
from gazestream.settings.stream import StreamSettings

MAX_CONFIG_BYTES = 1 << 20
MAX_TABLES = 256


def _whole(path: Path) -> Path:
    if "\0" in str(path):
        raise ValueError("a path cannot hold a null character")
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path's raises with no home)


Place = Annotated[Path, AfterValidator(_whole)]
Pattern = Annotated[str, Field(min_length=1, max_length=128)]
OrOff = BeforeValidator(lambda value: None if str(value).lower() in ("off", "false") else value)


class Settings(StreamSettings):
    """Its stream settings are the general ones. config/lab.toml explains each key."""

    profiles: tuple[Profile, ...] = Field(default=(), max_length=64)

    broker: Annotated[BrokerUrl | None, NoDecode] = None
    listen: HostPort = Address("127.0.0.1", PORTS["mqtt"])
    embedded: Literal["mosquitto", "python"] | None = None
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
    web_senders: tuple[str, ...] = ()
    teach_folder: Place = Field(default=Path("~/gazestream-teach"), validate_default=True)
    save: Place | None = None
    resume: bool = True
    lsl: bool = False
    home_assistant: bool = False
    home_assistant_prefix: Topic = "homeassistant"
    vss_topic: Topic | None = None
    speed_topic: Topic | None = None
    max_streams: int = Field(default=2000, ge=1, le=1_000_000)
    log: Literal["text", "json"] = "text"

    streams: dict[Pattern, StreamSettings] = Field(default={}, max_length=MAX_TABLES)
    """The whole settings of the streams whose name matches each pattern."""
    config: str = Field(default="", exclude=True)
    """The config's shipped name or absolute path. What a service stores is kept under it."""

    @field_validator("streams", mode="before")
    @classmethod
    def _complete_tables(cls, tables: Any, info: ValidationInfo) -> Any:
        given = {key: info.data[key] for key in StreamSettings.model_fields if key in info.data}
        general = StreamSettings.model_construct(**given)
        if not isinstance(tables, dict):
            return tables
        return {k: general.overlaid(v) if isinstance(v, dict) else v for k, v in tables.items()}

    @property
    def tables(self) -> dict[str, StreamSettings]:
        return {GENERAL: self, **self.streams}

    def of(self, stream: str) -> StreamSettings:
        return self.tables[table_of(stream, self.streams)]

    @property
    def clustered(self) -> bool:
        """Whether the broker is a NATS address, which makes `serve` a worker."""
        return self.broker is not None and self.broker.scheme in ("nats", "tls")

    def engine(self) -> Engine:
        load = cache(load_model)
        return Engine(tables={k: own.station(load(own.model)) for k, own in self.tables.items()})

    def read_options(self, stream: str | None = None) -> ReadOptions:
        """How to read the source of this stream, or with None any source."""
        own = self if stream is None else self.of(stream)
        fov = Fov(*own.fov) if own.fov else None
        return ReadOptions(fov, own.screen, own.setup, None, self.profiles, self._own_screen)

    def _own_screen(self, stream: str) -> tuple[float, float] | None:
        """None for the general screen, which an option may replace."""
        screen = self.of(stream).screen
        return None if screen == self.screen else screen

    def credentials(self) -> tuple[str | None, str | None]:
        """The broker's user name and password."""
        url = self.broker or Broker("", self.listen)
        return url.username or self.username, secret(
            url.password or self.password, self.password_file
        )


def secret(value: SecretStr | None, file: Path | None) -> str | None:
    """A secret that was given itself, or else as the file that holds it."""
    if value or not file:
        return value.get_secret_value() if value else None
    return read_text(file).strip()


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            if len(text := file.read(MAX_CONFIG_BYTES + 1)) > MAX_CONFIG_BYTES:
                raise GazestreamError(f"{path}: is larger than the limit of 1 MiB")
        return text
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "is not UTF-8 text"
        raise GazestreamError(f"{path}: {cause}") from None
