"""The How it works tab: the paper's Fig. 2 and Fig. 7 on the visitor's photo."""

import json
from html import escape
from threading import Lock

import cv2
import gradio as gr
import numpy as np

from demo.server.catalog import Catalog
from demo.server.problems import EXPECTED, explanation
from demo.tabs import widgets
from demo.tabs.widgets import EXAMPLE_PHOTO, PRIVATE
from reenact.aflc.paper import MergedFace
from reenact.face.layout import ANCHORS
from reenact.lfc.landmark_map import landmark_map
from reenact.media.label import labelled
from reenact.media.pictures import read_picture
from reenact.pipeline import Reenactor
from reenact.plumbing.arrays import Picture, Points
from reenact.settings import CHEEK_WEIGHTS, REST_WEIGHTS

_INTRODUCTION = (
    "A generator that knows one person draws them from 68 landmarks. Given a stranger's landmarks it would draw the "
    "stranger's face shape, so a converter first makes them the target's."
)
_ABLATION = {
    "none": "None: the source's own face shape",
    "paper": "The paper's: part of that shape, and half the motion",
    "relative": "Relative: the target's shape, with the source's motion",
}
_FOLLOW_TARGET = "visit.onChosen(() => setTimeout(() => element.offsetWidth && trigger('input')));"
_ONE_AT_A_TIME = Lock()  # so that many visitors' photos cannot fill the memory and the cores
_LONGEST = 1200  # pixels; each move of a slider looks for the face four times, which is slow in a larger photo
_PANEL = 384  # pixels; thin lines need more than the picture has


def how_it_works_tab(catalog: Catalog, picker: gr.HTML, tab: gr.Tab) -> None:
    widgets.html(widgets.note(_INTRODUCTION))
    with gr.Row():
        with gr.Column(scale=1, min_width=260):
            photo = widgets.file_field("Your photo", "how-photo")
            widgets.recorder("photo", widgets.uploaded, photo)
            weights = [
                gr.Slider(0, 1, value, step=0.05, label=f"{name} {face}", info=f"Target's share of {share}")
                for face, pair in ((1, CHEEK_WEIGHTS), (2, REST_WEIGHTS))
                for name, share, value in zip(("Alpha", "Beta"), ("shape", "colour"), pair, strict=True)
            ]
        with gr.Column(scale=3, min_width=300):
            figures = widgets.html(script=_FOLLOW_TARGET, elem_id="figures")

    def draw(file: str | None, target: str, a1: float, b1: float, a2: float, b2: float, request: gr.Request) -> str:
        def reenactor(converter: str) -> Reenactor:
            return catalog.reenactor(
                request, target, converter=converter, cheek_weights=(a1, b1), rest_weights=(a2, b2)
            )

        try:
            with _ONE_AT_A_TIME:
                picture = _reduced(read_picture(file or EXAMPLE_PHOTO))
                steps = reenactor("paper").steps(picture)
                results = {caption: reenactor(name).photo(picture) for name, caption in _ABLATION.items()}
        except EXPECTED as error:
            return widgets.problem(explanation(error, catalog.storage))
        one, two = steps.cheek_face, steps.rest_face
        algorithm = {
            "Source, with its two anchor points": _dotted(steps.source, steps.source_landmarks),
            "Target, moved onto those anchors": labelled(_dotted(steps.target, steps.target_landmarks)),
            "Delaunay mesh of merged face 1": labelled(_meshed(one)),
            "Merged face 1 gives the cheek" + _missed(one): labelled(one.picture),
            "Merged face 2 gives the rest" + _missed(two): labelled(two.picture),
            "The landmark map that the generator gets": landmark_map(steps.landmarks, len(steps.source)),
        }
        return _figure("The paper's converter (Fig. 2)", algorithm) + _figure("With each converter (Fig. 7)", results)

    # The figures fire `input` when the target changes while they are on show.
    changes = [tab.select, figures.input, photo.change, *(weight.change for weight in weights)]
    gr.on(changes, draw, [photo, picker, *weights], figures, trigger_mode="always_last", **PRIVATE).failure(
        None, None, figures, js=f"() => {json.dumps(widgets.NOT_TAKEN)}"
    )


def _reduced(picture: Picture) -> Picture:
    scale = _LONGEST / max(picture.shape)
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) if scale < 1 else picture


def _missed(face: MergedFace) -> str:
    return " (not detected, so the merged landmarks stand in)" if face.detected is None else ""


def _enlarged(picture: Picture, points: Points) -> tuple[Picture, Points]:
    """Both at the panel's size, with the points in sixteenths of a pixel."""
    return cv2.resize(picture, (_PANEL, _PANEL)), np.round(16 * points * _PANEL / len(picture)).astype(np.int32)


def _dotted(picture: Picture, points: Points) -> Picture:
    picture, fine = _enlarged(picture, points)
    for chosen, radius, colour in ((fine, 24, (255, 255, 255)), (fine[ANCHORS], 72, (255, 220, 0))):
        for point in chosen.tolist():
            cv2.circle(picture, point, radius, colour, -1, cv2.LINE_AA, 4)
    return picture


def _meshed(face: MergedFace) -> Picture:
    picture, fine = _enlarged(face.picture, face.vertices)
    return cv2.polylines(picture, list(fine[face.triangles]), True, (255, 255, 255), 1, cv2.LINE_AA, 4)


def _figure(title: str, panels: dict[str, Picture]) -> str:
    cells = (
        f"<figure>{widgets.image(p)}<figcaption>{escape(text)}</figcaption></figure>" for text, p in panels.items()
    )
    return f'<h3>{escape(title)}</h3><div class="panels">{"".join(cells)}</div>'
