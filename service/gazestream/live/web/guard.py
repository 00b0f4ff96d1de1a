"""Who may ask: this machine's own page, or anyone with the token. Another site only if named."""

import hashlib
import hmac
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from gazestream.errors import GazestreamError
from gazestream.live.web.api import answer
from gazestream.live.web.files import static_file
from gazestream.live.web.gaze_socket import PATH as GAZE_PATH
from gazestream.settings import Address, Settings

PAGES = ("/", "/board")
"""What a person opens. A link to these may come from anywhere."""
SIGNED_IN = 30 * 86400
"""Seconds for which a browser stays signed in."""

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'; object-src 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


async def add_headers(
    settings: Settings, request: web.Request, response: web.StreamResponse
) -> None:
    response.headers.update(HEADERS)
    if _origin_allowed(request, settings):  # refusals too, so that the page can read why
        response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]
        response.headers["Access-Control-Allow-Headers"] = "Authorization"


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except GazestreamError as error:
        return answer({"error": str(error)}, 400)
    except web.HTTPError as error:
        return answer({"error": error.text}, error.status)


def guard(token: str | None, settings: Settings) -> Middleware:
    # Browsers share cookies between ports, so each token has a cookie of its own.
    key = _digest(token or "")
    cookie = f"gazestream-{_digest(key)[:8]}"

    def signed_in(response: web.StreamResponse) -> web.StreamResponse:
        response.set_cookie(cookie, key, httponly=True, samesite="Lax", max_age=SIGNED_IN)
        return response

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not _origin_allowed(request, settings):
            _check_same_site(request)
        elif request.method == "OPTIONS":  # a browser asks this before it sends a token
            return web.Response(status=204)
        if not token:
            _check_host(request)
            return await handler(request)
        if request.path == "/healthz" or request.path.startswith("/static/"):
            return await handler(request)
        if (request.method, request.path) == ("POST", "/sign-out"):
            onward = _redirect("./")
            onward.del_cookie(cookie)
            return onward
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        given = request.query.get("token") or bearer
        proof = _digest(given) if given else request.cookies.get(cookie, "")
        if not (proof.isascii() and hmac.compare_digest(proof, key)):
            if request.path == "/" and "token" in request.query:  # to clear the address bar
                return _redirect("./#refused")
            if request.path in PAGES:
                return static_file("sign-in.html", 401)
            raise web.HTTPUnauthorized(text="send the token, as `Authorization: Bearer TOKEN`")
        if request.path == "/" and "token" in request.query:
            return signed_in(_redirect("./#/"))
        response = await handler(request)
        # Someone who has only their eyes cannot type the token, so the board stays signed in.
        return signed_in(response) if request.path == "/board" else response

    return check


def _origin_allowed(request: web.Request, settings: Settings) -> bool:
    """Whether a setting lets the asking site do this. To read is not to send gaze."""
    path = request.path
    # The whole config is no part of the JSON API.
    reads = path in ("/ws", "/healthz") or (path.startswith("/api/") and path != "/api/zones.toml")
    named = settings.web_senders if path == GAZE_PATH else settings.web_origins if reads else ()
    safe = request.method in ("GET", "HEAD", "OPTIONS")
    return safe and request.headers.get("Origin") in [each.lower().rstrip("/") for each in named]


def _redirect(location: str) -> web.Response:
    return web.Response(status=303, headers={"Location": location})


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _check_host(request: web.Request) -> None:
    """A site can point its own name at 127.0.0.1. Only the name in Host gives it away."""
    try:
        host = urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
    except ValueError:
        host = ""
    if not Address(host, 0).loopback:
        raise web.HTTPForbidden(text="without a token, Host must be localhost or 127.0.0.1")


def _check_same_site(request: web.Request) -> None:
    """Browsers say where a request comes from."""
    origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
    foreign = origin is not None and origin.partition("://")[2] != request.headers.get("Host")
    if foreign or (site in ("cross-site", "same-site") and request.path not in PAGES):
        raise web.HTTPForbidden(
            text="another site's page may read only if it is in web_origins, "
            "and send gaze only if it is in web_senders"
        )
