"""What one running studio holds, and how a route gets at it."""

import secrets
from typing import Annotated

from fastapi import Depends, Request

from limner.studio.background_detector import BackgroundDetector
from limner.studio.gallery import Gallery
from limner.studio.render_queue import RenderQueue
from limner.studio.renderer import Renderer
from limner.studio.secret import Secret
from limner.studio.studies import Studies


class State:
    """`run` tells this run of the studio from any other."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery, self.run = gallery, secrets.token_hex(4)
        self.secret = Secret(gallery.folder.root if gallery.folder else None)
        self.background = BackgroundDetector(gallery)
        self.studies = Studies(gallery)
        self.renderer = Renderer(gallery, self.studies)
        self.jobs = RenderQueue()


async def _state(request: Request) -> State:
    state: State = request.app.state.studio
    if request.method != "GET":  # Someone is dropping, dragging or sliding.
        state.background.stand_aside()
    return state


Studio = Annotated[State, Depends(_state)]
