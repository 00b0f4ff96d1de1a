"""TLS to a broker."""

import ssl

from gazestream.errors import GazestreamError
from gazestream.settings import Broker, Settings


def tls_context(settings: Settings, broker: Broker) -> ssl.SSLContext | None:
    """None for a broker without TLS."""
    if broker.scheme not in ("mqtts", "tls"):
        if settings.ca_file or settings.cert_file:  # whoever gave one expects privacy
            raise GazestreamError(
                f"ca_file and cert_file are for TLS, but {broker} has none; use mqtts:// or tls://"
            )
        return None
    files, cause = [settings.ca_file], "expected certificates in PEM form"
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            files = [settings.cert_file, settings.key_file]
            cause = "expected a certificate and its own key, in PEM form and with no passphrase"
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        names = " with ".join(str(file) for file in files if file)
        reason = cause if isinstance(error, ssl.SSLError) else error.strerror
        raise GazestreamError(f"{names}: cannot be used for TLS: {reason}") from None
    return context
