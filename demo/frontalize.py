"""The Frontalize tab."""

from functools import cache
from typing import TYPE_CHECKING

import gradio as gr

from demo import widgets
from demo.catalog import Catalog
from demo.jobs import explained
from demo.widgets import PRIVATE

if TYPE_CHECKING:
    from reenact.frontal.frontalizer import Frontalizer

_CAVEAT = (
    "The far half of the face is a guess, by a small model that learned from 65 people in one studio. "
    "It draws their light and their plain background, and it does badly with glasses, hands and hard shadows."
)


@cache
def _frontalizer(device: str | None) -> "Frontalizer":
    from reenact.frontal.frontalizer import Frontalizer

    return Frontalizer(device=device)


def frontalize_tab(catalog: Catalog) -> None:
    with gr.Row(elem_classes="job"):
        with gr.Column(scale=2, min_width=300):
            photo = gr.File(label="A photo from the side, with both eyes in view", height=150, elem_id="side-photo")
            widgets.html(widgets.note(_CAVEAT))
        with gr.Column(scale=3, min_width=300):
            result = gr.Image(
                label="From the front", interactive=False, buttons=["download"], height=300, elem_id="frontal"
            )

    def frontalize(file: str, request: gr.Request) -> str:
        with explained(catalog.storage):
            _frontalizer(catalog.device).run(file, out := catalog.storage.new_folder(request) / "frontal.png")
        return str(out)

    photo.upload(frontalize, photo, result, **PRIVATE).failure(None, None, result, js="() => null")
