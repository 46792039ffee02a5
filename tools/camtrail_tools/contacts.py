"""Whom a box's settings tell it to reach: its central and its cameras."""

from camtrail_edge.link.connection import Central
from camtrail_edge.video.address import Address
from camtrail_edge.video.camera import Camera
from camtrail_tools.settings import CameraSettings
from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError
from camtrail_wire.keys import parse_key


def central_of(site: Site) -> Central:
    edge = site.settings.edge
    if not edge.central or not edge.central_key:
        raise CamtrailError(
            f"Set `central` and `central_key` under [edge] in {site.settings_file}. "
            "`camtrail central enrol` prints both."
        )
    return Central(edge.central, parse_key(edge.central_key, "`central_key`"))


def camera_of(site: Site, settings: CameraSettings) -> Camera:
    password = settings.password.get_secret_value() if settings.password else None
    return Camera(
        Address.parse(settings.source.get_secret_value(), password), site.settings.hardware.decoder
    )
