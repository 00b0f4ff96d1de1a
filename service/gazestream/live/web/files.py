"""The page's own files, and the bodies of its requests."""

from pathlib import Path

from aiohttp import web

_STATIC = Path(__file__).parent / "static"
_FILES = {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*.*")}
# Not the system's table: Windows often has JavaScript down as plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def static_file(name: str, status: int = 200) -> web.Response:
    if (path := _FILES.get(name)) is None:
        raise web.HTTPNotFound
    kind = _TYPES[path.suffix]
    return web.Response(body=path.read_bytes(), status=status, content_type=kind, charset="utf-8")


async def index(_: web.Request) -> web.Response:
    return static_file("index.html")


async def static(request: web.Request) -> web.Response:
    return static_file(request.match_info["name"])


async def body(request: web.Request) -> bytes:
    limit = request.client_max_size
    if (size := request.content_length or 0) > limit:
        text = f"the upload has {size / 2**20:.1f} MiB; the limit is {limit >> 20} MiB"
        raise web.HTTPRequestEntityTooLarge(limit, size, text=text)
    return await request.read()
