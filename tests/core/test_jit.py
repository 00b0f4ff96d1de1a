"""What a user sees of the compiler."""

import gc

from numba.core import event

from gazestream.core import jit


def test_a_long_compile_is_told_of_and_leaves_the_collector_on(monkeypatch, caplog):
    def ours(x):
        return x + 1

    def theirs(x):
        return x + 2

    ours.__module__ = "gazestream.made_up"
    monkeypatch.setattr(jit, "PATIENCE", 0.0)
    with event.install_listener("numba:compile", jit._Compiling()):
        jit.step(theirs).compiled.compile("int64(int64)")
        assert not caplog.text
        jit.step(ours).compiled.compile("int64(int64)")
    assert "compiling for this machine" in caplog.text
    assert gc.isenabled()
