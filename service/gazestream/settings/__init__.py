"""The settings in effect: options override the environment, which overrides the config file."""

from gazestream.settings.addresses import PORTS, Address, Broker, HostPort
from gazestream.settings.loading import load_settings
from gazestream.settings.service import Settings, secret
from gazestream.settings.stream import StreamSettings

__all__ = [
    "PORTS",
    "Address",
    "Broker",
    "HostPort",
    "Settings",
    "StreamSettings",
    "load_settings",
    "secret",
]
