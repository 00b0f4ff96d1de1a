"""Why a broker cannot be reached, in words that name the fix."""

import ssl

import aiomqtt

from gazestream.errors import GazestreamError
from gazestream.settings import Broker

HUNG_UP = "it hung up"


class Refused(GazestreamError):
    """The broker is there, but trying again will not help."""


def explained(
    broker: Broker, error: aiomqtt.MqttError, ended: OSError | None, opened: bool
) -> GazestreamError:
    """`ended` is what the socket said, and `opened` whether the broker had let us in."""
    cause, text = ended or error.__context__, str(error)
    if isinstance(error, aiomqtt.exceptions.MqttConnectError):
        if error.rc in (134, 135):
            return Refused(f"{broker} refused the user name and password, or the lack of them")
    elif refusal := tls_refusal(broker, cause):
        return Refused(refusal)
    elif "timed out" in text:
        text = "it does not answer"
    elif opened:
        text = HUNG_UP
    elif text == HUNG_UP or isinstance(cause, ssl.SSLError | ConnectionResetError):
        hints = {
            "mqtt": "if that port is for TLS, use mqtts://",
            "mqtts": "if that port has no TLS, use mqtt://, and if it wants a client certificate, "
            "set cert_file and key_file",
        }
        text = f"{HUNG_UP}; {hints[broker.scheme]}"
    elif isinstance(cause, OSError):
        text = cause.strerror or text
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
