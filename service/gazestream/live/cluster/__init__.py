"""Many workers on NATS JetStream. docs/cluster.md has the design."""

from importlib.util import find_spec

from gazestream.errors import GazestreamError

if not find_spec("nats"):
    raise GazestreamError("a cluster needs the extra `cluster`: install gazestream[cluster]")
