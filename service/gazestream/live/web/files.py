"""The page's own files, and the picture of the stimulus, which is only ever in memory."""

import re
from pathlib import Path

from aiohttp import web

from gazestream.errors import GazestreamError

MAX_PICTURE = 10 << 20
_STATIC = Path(__file__).parent / "static"
_FILES = {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*.*")}
# Not the system's table: Windows often has JavaScript down as plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_PICTURES = {"png": rb"\x89PNG\r\n", "jpeg": rb"\xff\xd8\xff", "webp": rb"(?s)RIFF....WEBP"}


def static_file(name: str, status: int = 200) -> web.Response:
    if (path := _FILES.get(name)) is None:
        raise web.HTTPNotFound
    kind = _TYPES[path.suffix]
    return web.Response(body=path.read_bytes(), status=status, content_type=kind, charset="utf-8")


async def index(_: web.Request) -> web.Response:
    return static_file("index.html")


async def static(request: web.Request) -> web.Response:
    return static_file(request.match_info["name"])


class Picture:
    def __init__(self) -> None:
        self.version = 0
        self.content, self._kind = b"", ""

    async def get(self, _: web.Request) -> web.Response:
        if not self.content:
            raise web.HTTPNotFound(text="there is no picture")
        return web.Response(body=self.content, content_type=f"image/{self._kind}")

    async def put(self, request: web.Request) -> web.Response:
        """An empty body takes the picture away."""
        content = await body(request.clone(client_max_size=MAX_PICTURE))
        kind = next((kind for kind, start in _PICTURES.items() if re.match(start, content)), "")
        if content and not kind:
            raise GazestreamError("the picture must be a PNG, JPEG or WebP file")
        self.content, self._kind, self.version = content, kind, self.version + 1
        return web.Response(status=204)


async def body(request: web.Request) -> bytes:
    limit = request.client_max_size
    if (size := request.content_length or 0) > limit:
        text = f"the upload has {size / 2**20:.1f} MiB; the limit is {limit >> 20} MiB"
        raise web.HTTPRequestEntityTooLarge(limit, size, text=text)
    return await request.read()
