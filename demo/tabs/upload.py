"""The Upload tab, and the same job as the API endpoint `/reenact`."""

import asyncio
import shutil
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from demo.server.catalog import MOTION_OPTIONS, Catalog
from demo.server.jobs import Job, Jobs, Kind, Shown
from demo.server.limits import check_length
from demo.server.problems import EXPECTED, explanation
from demo.tabs import widgets
from demo.tabs.panels import JobPanel
from demo.tabs.widgets import EXAMPLE_PHOTO, EXAMPLE_VIDEO
from reenact.media.pictures import is_picture
from reenact.plumbing.errors import ReenactError
from reenact.plumbing.files import replacing
from reenact.settings import ConverterName, RunSettings

_DEFAULTS = RunSettings()
_UPLOAD = Kind("upload", singly=True)


def _start(
    catalog: Catalog, jobs: Jobs, request: gr.Request, source: str | None, target: str, *values: Any, listed: bool
) -> Job:
    if source is None:
        raise ReenactError("Choose a photo or a video first, record one, or click an example.")
    settings = dict(zip((*MOTION_OPTIONS, "side_by_side", "face"), values, strict=True))
    settings["face"] = settings["face"] or None
    # Now, and not in its turn, when the name may be another person's.
    reenactor, path = catalog.reenactor(request, target, **settings), Path(source)

    def work(job: Job) -> Shown:
        check_length([path])
        out = job.folder / ("reenacted.png" if is_picture(path) else "reenacted.mp4")
        summary = reenactor.run(path, out, progress=job.report)
        return Shown(sentences=summary.sentences(), media=out, downloads={"Download the result": out})

    return jobs.start(request, _UPLOAD, f"{path.name} drives {target}", work, files=[source], listed=listed)


def upload_tab(catalog: Catalog, jobs: Jobs, target: gr.HTML) -> None:
    with gr.Row(elem_classes="job"):
        with gr.Column(scale=2, min_width=300):
            source = widgets.file_field("Source: a photo or a video of any face", "source")
            widgets.recorder("video", widgets.uploaded, source)
            with gr.Row(elem_classes="starts"):
                examples = {EXAMPLE_VIDEO: gr.Button("Example video"), EXAMPLE_PHOTO: gr.Button("Example photo")}
            controls = widgets.motion_controls()
            beside = gr.Checkbox(False, label="Show source, landmark map and result side by side")
            face = widgets.face_choice()
        with gr.Column(scale=3, min_width=300):
            go = gr.Button("Reenact", variant="primary", elem_classes="starts")
            panel = JobPanel(jobs, _UPLOAD, idle="The result appears here.")

    def start(request: gr.Request, *values: Any) -> dict[Any, Any]:
        _start(catalog, jobs, request, *values, listed=True)
        return {}

    def offer(path: Path, button: gr.Button) -> None:
        def start_example(request: gr.Request, *values: Any) -> dict[Any, Any]:
            with replacing(copy := catalog.storage.new_folder(request, "uploads") / path.name) as partial:
                shutil.copyfile(path, partial)
            return start(request, str(copy), *values) | {source: str(copy)}

        panel.on([button.click], start_example, settings, [source])

    settings = [target, *controls, beside, face]
    panel.on([go.click], start, [source, *settings])
    for example in examples.items():
        offer(*example)


def upload_api(catalog: Catalog, jobs: Jobs) -> None:
    async def reenact(
        source: str,
        target: str = catalog.default,
        converter: ConverterName = _DEFAULTS.converter,
        expression: float = _DEFAULTS.expression,
        pose: float = _DEFAULTS.pose,
        side_by_side: bool = _DEFAULTS.side_by_side,
        face: int | None = None,
        request: gr.Request = None,  # type: ignore[assignment]
    ) -> str:
        """Drive a target with the face in a photo (giving a PNG) or a video (giving an MP4)."""
        values = source, target, converter, expression, pose, side_by_side, face
        try:
            job = await asyncio.to_thread(_start, catalog, jobs, request, *values, listed=False)
            try:
                await asyncio.shield(asyncio.wrap_future(job.future))
            finally:
                job.cancel()  # if the caller has gone, nobody could find the result
            if job.failure:
                raise ReenactError(job.failure)
        except EXPECTED as error:  # Gradio shows the message as HTML
            raise gr.Error(escape(explanation(error, catalog.storage), quote=False), print_exception=False) from None
        return str(job.shown.media)

    with gr.Row(visible=False):
        inputs = [gr.File(), gr.Textbox(catalog.default), *widgets.motion_controls(), gr.Checkbox(False)]
        inputs.append(gr.Number(None, precision=0))
        gr.Button().click(reenact, inputs, gr.File(label="result"), api_name="reenact", concurrency_limit=1)
