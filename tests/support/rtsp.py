"""A real RTSP server on loopback: mediamtx, fed by ffmpeg."""

import base64
import hashlib
import json
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import av
import pytest

from support.command import eventually, free_port

PASSWORD = "p@ss#w%41rd/x"  # mediamtx turns down any with a colon


@contextmanager
def _process(*words):
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def _plays(url):
    try:
        av.open(url, container_options={"rtsp_transport": "tcp"}, timeout=5).close()
    except av.FFmpegError:
        return False
    return True


@contextmanager
def rtsp_server(folder, videos, port=None):
    """Loops each video at /0, /1 and so on. Readers are `viewer`, with PASSWORD."""
    if not (shutil.which("mediamtx") and shutil.which("ffmpeg")):
        pytest.skip("needs mediamtx and ffmpeg on the PATH")
    host = f"127.0.0.1:{port or free_port()}"
    digest = base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
    users = [
        {"user": "viewer", "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]},
        {
            "user": "feed",
            "pass": "feed",
            "permissions": [{"action": "publish"}, {"action": "read"}],
        },
    ]
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
        "rtspAddress": host,
        "rtspTransports": ["tcp"],
        "authInternalUsers": users,
        "paths": {"all_others": {}},
    }
    (file := folder / "mediamtx.yml").write_text(json.dumps(settings))
    with ExitStack() as stack:
        stack.enter_context(_process("mediamtx", file))
        eventually(lambda: _listens(host), 20)
        urls = [f"rtsp://feed:feed@{host}/{number}" for number in range(len(videos))]
        for video, url in zip(videos, urls, strict=True):
            feed = [
                "-re",
                "-stream_loop",
                "-1",
                "-i",
                video,
                "-c",
                "copy",
                "-rtsp_transport",
                "tcp",
            ]
            stack.enter_context(_process("ffmpeg", "-nostdin", *feed, "-f", "rtsp", url))
        eventually(lambda: all(map(_plays, urls)), 60)
        yield host


def _listens(host):
    address, port = host.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((address, int(port))) == 0
