"""Cameras, thumbnails and search."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from camtrail_central.api.context import Number, Opened, Shared
from camtrail_central.search import by_picture
from camtrail_central.views import HitView
from camtrail_models import pictures

router = APIRouter()
_PICTURE_BODY = {"requestBody": {"content": {"image/*": {"schema": {"format": "binary"}}}}}


@router.get("/cameras")
def cameras(archive: Opened) -> list[str]:
    return archive.cameras()


@router.get("/tracks/{track}/thumbnail", response_class=Response)
def thumbnail(archive: Opened, track: Number) -> Response:
    jpeg = archive.thumbnail(track)
    if jpeg is None:
        raise HTTPException(404, f"Track {track} has no picture.")
    return Response(jpeg, media_type="image/jpeg")


async def _upload(request: Request) -> bytes:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > pictures.MAX_BYTES:
            raise HTTPException(413, f"A picture may have {pictures.MAX_BYTES >> 20} MB.")
    return bytes(data)


@router.post("/search/picture", openapi_extra=_PICTURE_BODY)
def search_by_picture(
    archive: Opened,
    context: Shared,
    response: Response,
    upload: Annotated[bytes, Depends(_upload)],
    camera: str | None = None,
    limit: Annotated[int, Query(ge=1, le=by_picture.MOST_HITS)] = 20,
) -> list[HitView]:
    """People's tracks that look like the picture in the body, best first.

    The header `Camtrail-Unsearched` counts the tracks that another embedder described.
    """
    crop = by_picture.subject(pictures.decode_picture(upload, "The upload"), context.detector)
    query = by_picture.Query(context.embedder.name, context.embedder.embed(crop), camera, limit)
    answer = by_picture.search(archive, query, context.executor)
    response.headers["Camtrail-Unsearched"] = str(answer.unsearched)
    return answer.hits
