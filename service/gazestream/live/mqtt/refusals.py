"""Why a broker cannot be reached, in words that name the fix."""

import ssl

from gazestream.errors import GazestreamError
from gazestream.live.mqtt.packets import NOT_AUTHORIZED, WRONG_LOGIN
from gazestream.settings import Broker

_HINTS = {
    "mqtt": "if that port is for TLS, use mqtts://",
    "mqtts": "if that port has no TLS, use mqtt://, and if it wants a client certificate, "
    "set cert_file and key_file",
}
_CODES = {1: "it does not speak MQTT 3.1.1", 2: "it refuses our client id", 3: "it is unavailable"}


class Refused(GazestreamError):
    """The broker is there, but trying again will not help."""


def login_refusal(broker: Broker, code: int) -> GazestreamError:
    """`code` is that of the broker's CONNACK."""
    if code in (WRONG_LOGIN, NOT_AUTHORIZED):
        return Refused(f"{broker} refused the user name and password, or the lack of them")
    return GazestreamError(f"no connection to {broker}: {_CODES.get(code, f'code {code}')}")


def explained(broker: Broker, error: OSError, accepted: bool) -> GazestreamError:
    """`accepted` is whether the broker had let us in."""
    if refusal := tls_refusal(broker, error):
        return Refused(refusal)
    if isinstance(error, TimeoutError):
        text = "it does not answer"
    elif accepted:
        text = "it hung up"
    elif isinstance(error, ssl.SSLError | ConnectionResetError | BrokenPipeError):
        text = f"it hung up; {_HINTS[broker.scheme]}"
    elif isinstance(error, ConnectionRefusedError):  # the event loops word this differently
        text = "Connection refused"
    else:
        text = error.strerror or str(error)
    return GazestreamError(f"no connection to {broker}: {text}")


def tls_refusal(broker: Broker, error: BaseException | None) -> str | None:
    """Which certificate is at fault, if one is."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"the certificate of {broker} is not trusted: {error.verify_message.rstrip('.')}; "
            "check the host's name, and that ca_file holds the authority that signed it"
        )
    reason = getattr(error, "reason", None) or ""
    if "ALERT" in reason and ("CERTIFICATE" in reason or "UNKNOWN_CA" in reason):
        return f"{broker} wants a client certificate that it trusts; check cert_file and key_file"
    return None
