"""What one running studio holds, and how a route gets at it."""

from typing import Annotated

from fastapi import Depends, Request

from limner.studio.easel import Renderer
from limner.studio.gallery import Gallery
from limner.studio.jobs import Jobs
from limner.studio.studies import Studies
from limner.studio.survey import BackgroundDetector


class State:
    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self.survey = BackgroundDetector(gallery)
        self.studies = Studies(gallery)
        self.easel = Renderer(gallery, self.studies)
        self.jobs = Jobs()


async def _state(request: Request) -> State:
    state: State = request.app.state.studio
    if request.method != "GET":  # Someone is dropping, dragging or sliding.
        state.survey.stand_aside()
    return state


Studio = Annotated[State, Depends(_state)]
