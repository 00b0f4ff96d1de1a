"""The NATS servers: the connection to them, and the streams that they keep."""
