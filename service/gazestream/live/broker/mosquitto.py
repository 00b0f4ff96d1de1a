"""The process that runs Mosquitto, and ends it when the service ends, even by SIGKILL."""

import base64
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gazestream.errors import GazestreamError
from gazestream.live.broker.limits import LAST_WORDS, MAX_PACKET, MAX_UNREAD
from gazestream.live.child import end_with_parent, tell

_CONFIG = """\
listener {port} {host}
{access}
# This only keeps root from becoming another user, who could not read these files.
user root
set_tcp_nodelay true
persistence false
queue_qos0_messages false
max_packet_size {max_packet}
max_queued_messages 100000
max_queued_bytes {max_unread}
# Mosquitto 2.0 does not count messages at QoS 0 towards the limit above.
memory_limit 268435456
log_dest stderr
log_timestamp false
connection_messages false
"""


def find_mosquitto() -> str | None:
    """Installers put it in folders that are often not on the PATH."""
    if sys.platform == "win32":
        usual = [os.path.expandvars(r"%ProgramFiles%\mosquitto")]
    else:
        usual = [f"{root}/sbin" for root in (sys.prefix, "/usr", "/usr/local", "/opt/homebrew")]
    return shutil.which("mosquitto", path=os.pathsep.join([*os.get_exec_path(), *usual]))


def main(program: str, host: str, port: int, login: tuple[str, str] | None) -> None:
    """Tell `ready`, and then each `warning`."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it would leave Mosquitto running
    try:
        with tempfile.TemporaryDirectory(prefix="gazestream-") as folder:
            code = _run([program, "-c", _write_config(Path(folder), host, port, login)])
    except OSError as error:
        raise GazestreamError(f"Mosquitto did not start: {error}") from None
    sys.exit(code)


def _run(command: list[str]) -> int:
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as process:

        def end() -> None:
            time.sleep(LAST_WORDS)
            process.kill()  # it has nothing to save

        end_with_parent(end)
        assert process.stderr
        said = []
        for line in map(str.strip, process.stderr):
            if line.endswith(" running"):
                break
            said.append(line)
        else:
            errors = [line for line in said if "Error" in line] or said[-1:] or ["it gave no cause"]
            raise GazestreamError(f"Mosquitto did not start: {errors[0]}")
        tell(ready=True)
        for line in process.stderr:
            if "being dropped" in line:
                tell(warning="drops messages for a subscriber that does not read them")
    return process.returncode


def _write_config(folder: Path, host: str, port: int, login: tuple[str, str] | None) -> str:
    access = "allow_anonymous true"
    if login:
        (passwords := folder / "passwords").touch(0o600)
        passwords.write_text(_password_line(*login), encoding="utf-8")
        access = f"allow_anonymous false\npassword_file {passwords}"
    limits = {"max_packet": MAX_PACKET, "max_unread": MAX_UNREAD}
    config = folder / "mosquitto.conf"
    config.write_text(_CONFIG.format(host=host, port=port, access=access, **limits), "utf-8")
    return str(config)


def _password_line(username: str, password: str) -> str:
    """As `mosquitto_passwd` writes it. That program would show the password to other users."""
    if ":" in username or username != username.strip().lstrip("#") or not username.isprintable():
        raise GazestreamError(f"Mosquitto cannot take the user name {username!r}")
    salt, rounds = os.urandom(12), 1000
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, rounds)
    salt_text, digest_text = (base64.b64encode(part).decode() for part in (salt, digest))
    return f"{username}:$7${rounds}${salt_text}${digest_text}\n"
