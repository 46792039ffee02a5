"""Turning strangers away, before any route or validation sees their request."""

from contextlib import closing

from starlette.concurrency import run_in_threadpool
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from camtrail_central import access
from camtrail_central.api.context import Context
from camtrail_central.archive.catalogue import open_catalogue

PUBLIC = {"/api/health", "/api/login"}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard(BaseHTTPMiddleware):
    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = await run_in_threadpool(_objection, request) or await call_next(request)
        response.headers.update(HEADERS)
        return response


def _objection(request: Request) -> Response | None:
    path = request.scope["path"]
    if not path.startswith("/api/") or path in PUBLIC:
        return None
    context: Context = request.app.state.context
    with closing(open_catalogue(context.folder)) as catalogue:
        if not access.is_valid(catalogue, request.cookies.get(context.cookie, ""), "session"):
            return JSONResponse({"detail": "Sign in first."}, 401)
    # A page on another port of this machine is the same site to a cookie, but another origin.
    own = f"{request.url.scheme}://{request.url.netloc}"
    if request.headers.get("origin", own) != own:
        return JSONResponse({"detail": "The request came from another page."}, 403)
    return None
