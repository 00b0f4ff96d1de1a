"""The engine: arrays in, messages out. No I/O, no clock, no asyncio."""
