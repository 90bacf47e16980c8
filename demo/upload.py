"""Upload a photo or a video, and get the result."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from reenact.arrays import Picture
from reenact.errors import ReenactError
from reenact.media.label import labelled
from reenact.media.pictures import is_picture
from reenact.pipeline import Reenactor
from reenact.settings import ConverterName
from reenact.target import Target

EXAMPLE = Path(__file__).parent / "examples" / "talking.mp4"
_CONVERTERS = [("Relative", "relative"), ("The paper's", "paper"), ("None", "none")]


def upload_tab(targets: dict[str, Target], device: str | None) -> None:
    first = next(iter(targets))

    def describe(name: str) -> tuple[Picture, str]:
        return labelled(targets[name].portrait(device)), targets[name].consent

    def reenact(
        source: str | None,
        target: str = first,
        converter: ConverterName = "relative",
        side_by_side: bool = True,
        progress: gr.Progress = gr.Progress(),  # noqa: B008 (this is how Gradio is asked for one)
    ) -> Iterator[tuple[Any, Any, str]]:
        if source is None:
            raise gr.Error("Choose a photo or a video first, or click the example.", print_exception=False)

        def report(stage: str, done: float, total: float | None) -> None:
            progress(done / total if total else None, stage)

        # A generator, so that the folder is removed only after Gradio has copied the result to the cache it sweeps.
        with TemporaryDirectory() as folder:
            try:
                still = is_picture(Path(source))
                out = str(Path(folder) / ("reenacted.png" if still else "reenacted.mp4"))
                reenactor = Reenactor(targets[target], converter=converter, side_by_side=side_by_side, device=device)
                summary = reenactor.run(source, out, progress=report)
            except ReenactError as error:
                message = escape(str(error).replace(source, Path(source).name))  # Gradio shows it as HTML
                raise gr.Error(message, print_exception=False) from None
            yield (
                gr.Video(None if still else out, visible=not still),
                gr.Image(out if still else None, visible=still),
                " ".join(summary.sentences()),
            )

    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            source = gr.File(label="Source: a photo or a video of any face", height=170)
            target = gr.Dropdown(list(targets), value=first, label="Target", filterable=False)
            with gr.Row():
                face, statement = describe(first)
                portrait = gr.Image(face, show_label=False, buttons=[], interactive=False, height=130, min_width=110)
                consent = gr.Textbox(statement, label="Consent", lines=3, interactive=False, scale=2, min_width=170)
            converter = gr.Radio(_CONVERTERS, value="relative", label="Converter")
            side_by_side = gr.Checkbox(True, label="Show source, landmark map and result side by side")
            go = gr.Button("Reenact", variant="primary")
        with gr.Column(scale=3, min_width=300):
            video = gr.Video(label="Result", interactive=False, autoplay=True, height=360, elem_id="result-video")
            picture = gr.Image(label="Result", interactive=False, visible=False, height=360, elem_id="result-picture")
            note = gr.Markdown()
            example = gr.Button("Try the example: a generated person talking")

    inputs, outputs = [source, target, converter, side_by_side], [video, picture, note]
    job: dict[str, Any] = {"concurrency_id": "reenact", "show_progress_on": [video, picture]}
    go.click(reenact, inputs, outputs, api_name="reenact", **job)
    chosen = example.click(lambda: str(EXAMPLE), None, source, api_visibility="private")
    chosen.success(reenact, inputs, outputs, api_visibility="private", **job)
    target.change(describe, target, [portrait, consent], api_visibility="private")
