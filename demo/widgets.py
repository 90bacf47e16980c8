"""The parts that several tabs share."""

import json
from base64 import b64encode
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any, Literal

import gradio as gr

from demo.catalog import Catalog
from demo.jobs import MAX_MINUTES
from reenact.arrays import Picture
from reenact.media.label import labelled
from reenact.media.pictures import encoded_picture, fitted
from reenact.settings import MAX_STRENGTH
from reenact.target import Target

STATIC = Path(__file__).parent / "static"
EXAMPLE_VIDEO, EXAMPLE_PHOTO = (STATIC.parent / "examples" / name for name in ("talking.mp4", "smiling.jpg"))
PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
_CONVERTERS = [("Relative", "relative"), ("The paper's", "paper"), ("None", "none")]


def static(*names: str) -> str:
    return "\n".join((STATIC / name).read_text("utf-8") for name in names)


def camera_script(name: str) -> str:
    return f"const MAX_MINUTES = {MAX_MINUTES};\n" + static("camera.js", name)


def html(value: str = "", script: str = "", **options: Any) -> gr.HTML:
    return gr.HTML(value, js_on_load=script, apply_default_css=False, **options)


def note(*sentences: str) -> str:
    return "".join(f'<p class="note">{escape(sentence)}</p>' for sentence in sentences)


def image(picture: Picture, description: str = "") -> str:
    """The picture inside the page itself, so that no file of it is kept."""
    return (
        f'<img alt="{escape(description)}" src="data:image/jpeg;base64,{b64encode(encoded_picture(picture)).decode()}">'
    )


def _cards(targets: dict[str, Target], device: str | None) -> list[dict[str, str]]:
    return [
        {
            "name": name,
            "html": image(fitted(labelled(target.portrait(device)), 192))
            + f"<span><b>{escape(name)}</b><small>{escape(target.consent)}</small></span>",
        }
        for name, target in targets.items()
    ]


def target_picker(catalog: Catalog) -> gr.HTML:
    """A portrait and a consent statement for each target. Its value is the chosen one's name."""
    return html(
        catalog.default,
        static("picker.js"),
        html_template=static("picker.html"),
        cards=_cards(catalog.shared, catalog.device),
        elem_id="targets",
    )


def visitors_picker(catalog: Catalog, request: gr.Request, chosen: str) -> gr.HTML:
    """The update that adds a visitor's own targets to the picker."""
    targets = {name: catalog.get(request, name) for name in catalog.names(request)}
    return gr.HTML(chosen if chosen in targets else catalog.default, cards=_cards(targets, catalog.device))


def motion_controls() -> tuple[gr.Radio, gr.Slider, gr.Slider]:
    """The converter, and the strengths of expression and pose."""
    converter = gr.Radio(_CONVERTERS, value="relative", label="Converter", scale=2, min_width=300)
    expression, pose = (gr.Slider(0, MAX_STRENGTH, 1, step=0.05, label=name) for name in ("Expression", "Pose"))
    return converter, expression, pose


def uploaded(event: gr.EventData) -> str:
    """The file that a script in the page has uploaded. The guard has checked that it is the visitor's."""
    return str(event.path)


def recorder(
    kind: Literal["photo", "video", "footage"], then: Callable[..., Any], outputs: Any, inputs: Any = None
) -> None:
    """A camera in the page. `then` is given the event for `uploaded`."""
    script = f"const kind = {kind!r};\n" + camera_script("recorder.js")
    html(static("recorder.html"), script).upload(then, inputs, outputs, **PRIVATE)


def job_buttons(
    go: gr.Button, cancel: gr.Button, status: gr.HTML, last_result: list[Any], job: Callable[..., Any], **event: Any
) -> None:
    """Let the buttons start and stop a job, with nothing stale left on show."""
    waiting = [
        note("Waiting for its turn") + '<progress class="working"></progress>',
        *("" if isinstance(c, gr.HTML) else None for c in last_result),
    ]
    go.click(None, None, [status, *last_result], js=f"() => {json.dumps(waiting)}")
    run = go.click(job, **PRIVATE, **event)
    run.failure(None, status, status, js="(text) => text.includes('<progress') ? '' : text")  # cancelling fails it too
    cancel.click(None, None, status, js=f"() => {json.dumps(note('Cancelled.'))}", cancels=[run], **PRIVATE)
