"""The Upload tab, and the same job as the API endpoint `/reenact`."""

import shutil
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import Any

import gradio as gr

from demo import widgets
from demo.catalog import Catalog
from demo.jobs import Job, check_length, explained
from demo.widgets import EXAMPLE_PHOTO, EXAMPLE_VIDEO, PRIVATE
from reenact.errors import ReenactError
from reenact.files import replacing
from reenact.media.pictures import is_picture
from reenact.pipeline import Summary
from reenact.progress import Progress
from reenact.settings import ConverterName

_ONE_AT_A_TIME: dict[str, Any] = {"concurrency_id": "reenact", "concurrency_limit": 1}
_FACES = [("The largest", 0), *((f"Number {number} from the left", number) for number in range(1, 9))]
_RESULT: dict[str, Any] = {"label": "Result", "interactive": False, "buttons": ["download"], "height": 400}


def _job(catalog: Catalog, request: gr.Request, source: str | None, target: str, *values: Any) -> Job[Summary]:
    settings = dict(zip(("converter", "expression", "pose", "side_by_side", "face"), values, strict=True))
    settings["face"] = settings["face"] or None

    def work(progress: Progress) -> Summary:
        if source is None:
            raise ReenactError("Choose a photo or a video first, record one, or click an example.")
        reenactor = catalog.reenactor(request, target, **settings)
        check_length([Path(source)])
        out = catalog.storage.new_folder(request) / ("reenacted.png" if is_picture(Path(source)) else "reenacted.mp4")
        return reenactor.run(source, out, progress=progress)

    return Job(work)


def upload_tab(catalog: Catalog, picker: gr.HTML) -> None:
    with gr.Row(elem_classes="job"):
        with gr.Column(scale=2, min_width=300):
            source = gr.File(label="Source: a photo or a video of any face", height=150, elem_id="source")
            widgets.recorder("video", widgets.uploaded, source)
            with gr.Row(elem_classes="starts"):
                examples = {EXAMPLE_VIDEO: gr.Button("Example video"), EXAMPLE_PHOTO: gr.Button("Example photo")}
            controls = widgets.motion_controls()
            beside = gr.Checkbox(False, label="Show source, landmark map and result side by side")
            face = gr.Dropdown(_FACES, value=0, label="Face, if there are several", filterable=False)
        with gr.Column(scale=3, min_width=300):
            with gr.Row():
                go, cancel = (
                    gr.Button("Reenact", variant="primary", scale=3, elem_id="reenact"),
                    gr.Button("Cancel", min_width=90),
                )
            status = widgets.html(elem_id="upload-status")
            video = gr.Video(autoplay=True, elem_id="result-video", **_RESULT)
            picture = gr.Image(visible=False, elem_id="result-picture", **_RESULT)

    async def show(
        source: str | None,
        target: str,
        converter: ConverterName,
        expression: float,
        pose: float,
        side_by_side: bool,
        face: int,
        request: gr.Request,
    ) -> AsyncIterator[dict[Any, Any]]:
        job = _job(catalog, request, source, target, converter, expression, pose, side_by_side, face)
        with explained(catalog.storage):
            async with aclosing(job.updates()) as bars:
                async for bar in bars:
                    yield {status: bar}
        out, still = job.result.path, job.result.path.suffix == ".png"
        yield {
            video: gr.Video(None if still else out, visible=not still),
            picture: gr.Image(str(out) if still else None, visible=still),
            status: widgets.note(*job.result.sentences()),
        }

    inputs, outputs = [source, picker, *controls, beside, face], [video, picture, status]
    widgets.job_buttons(go, cancel, status, [video, picture], show, inputs=inputs, outputs=outputs, **_ONE_AT_A_TIME)

    def offer(path: Path, button: gr.Button) -> None:
        def copied(request: gr.Request) -> str:
            with explained(catalog.storage):
                with replacing(copy := catalog.storage.new_folder(request) / path.name) as partial:
                    shutil.copyfile(path, partial)
                return str(copy)

        chosen = button.click(copied, None, source, **PRIVATE)
        chosen.success(None, js="() => { document.getElementById('reenact').click() }")

    for example in examples.items():
        offer(*example)


def upload_api(catalog: Catalog) -> None:
    async def reenact(
        source: str,
        target: str = catalog.default,
        converter: ConverterName = "relative",
        expression: float = 1,
        pose: float = 1,
        side_by_side: bool = False,
        face: int | None = None,
        request: gr.Request = None,  # type: ignore[assignment]
    ) -> str:
        """Drive a target with the face in a photo (giving a PNG) or a video (giving an MP4)."""
        job = _job(catalog, request, source, target, converter, expression, pose, side_by_side, face)
        with explained(catalog.storage):
            async for _ in job.updates():
                pass
        return str(job.result.path)

    with gr.Row(visible=False):
        inputs = [gr.File(), gr.Textbox(catalog.default), *widgets.motion_controls(), gr.Checkbox(False)]
        inputs.append(gr.Number(None, precision=0))
        gr.Button().click(reenact, inputs, gr.File(label="result"), api_name="reenact", **_ONE_AT_A_TIME)
