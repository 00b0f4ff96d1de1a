"""Functions as outputs of the hub."""

from gazestream.live.output import Output


class _Calling(Output):
    def __init__(self, function):
        self.function = function


class Watcher(_Calling):
    def see(self, viewer, samples):
        self.function(viewer, samples)


class Leaving(_Calling):
    def leave(self, stream, moved):
        self.function(stream)


class Repeats(_Calling):
    def repeat(self, message):
        self.function(message)
