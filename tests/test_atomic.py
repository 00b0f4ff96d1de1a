import os
import signal
import subprocess
import sys

import pytest

from gazestream.atomic import write_file, writing
from gazestream.errors import GazestreamError

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, modes and links")


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    write_file(path := tmp_path / "new" / "a.csv", "old")
    with pytest.raises(KeyboardInterrupt), writing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in path.parent.iterdir()] == [("a.csv", "old")]
    with pytest.raises(GazestreamError, match="b: cannot be written"):
        write_file(path / "b", "text")


@posix
def test_sigterm_leaves_no_draft_and_still_ends_the_program(tmp_path):
    program = (
        "import signal; from gazestream.atomic import writing\n"
        "with writing('a'), writing('b'): signal.raise_signal(signal.SIGTERM)"
    )
    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path)
    assert (ended.returncode, list(tmp_path.iterdir())) == (-signal.SIGTERM, [])


@posix
def test_a_link_a_mode_and_a_pipe_are_kept(tmp_path):
    (real := tmp_path / ("r" * 255)).touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    write_file(link, "é")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == ("é".encode(), 0o600)
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(pipe, b"through")
        assert reader.read() == b"through"
