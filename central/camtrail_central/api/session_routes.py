"""Signing in and out, and the sign of life."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

from camtrail_central import access
from camtrail_central.api.context import Opened, Shared

router = APIRouter()


@router.get("/health")
def health() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/login", status_code=303, responses={401: {"description": "The link is spent."}})
def login(archive: Opened, context: Shared, token: str = "") -> Response:
    """Exchange a one-time link for a session cookie."""
    if not access.spend(archive.catalogue, token, "link"):
        advice = "This link is used up or too old. `camtrail central login` prints a new one."
        return PlainTextResponse(advice, 401)
    response = RedirectResponse("/", 303)
    session = access.issue(archive.catalogue, "session")
    life_s = access.LIFE_S["session"]
    response.set_cookie(context.cookie, session, life_s, httponly=True, samesite="strict")
    return response


@router.post("/logout", status_code=204)
def logout(archive: Opened, context: Shared, request: Request, response: Response) -> None:
    access.spend(archive.catalogue, request.cookies[context.cookie], "session")
    response.delete_cookie(context.cookie)
