"""The New target tab: learn a person from footage, or take a target file made elsewhere."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from demo import widgets
from demo.catalog import Catalog
from demo.jobs import Job, check_length, explained
from demo.widgets import EXAMPLE_VIDEO, PRIVATE
from reenact.arrays import Picture
from reenact.errors import ReenactError
from reenact.media.pictures import is_picture, read_picture
from reenact.progress import Progress
from reenact.settings import PRESETS
from reenact.target import Target
from reenact.training.job import preview_path, train

_MINUTES = [("Quick", 0), (f"Refined: {PRESETS['fast'].minutes:g} minutes more", PRESETS["fast"].minutes)]
_LEARN = "(now) => { if (now) document.getElementById('learn').click() }"
_GO_LIVE = """() => {
  [...document.querySelectorAll('[role=tab]')].find((tab) => tab.textContent.trim() === 'Live').click();
  setTimeout(() => document.querySelector('#live [data-part=start]').click(), 300);
}"""
_SHEET = "Real frames, their landmark maps, and what the target draws for them."


def new_target_tab(catalog: Catalog, picker: gr.HTML) -> None:
    with gr.Row(elem_classes="job"):
        with gr.Column(scale=2, min_width=300):
            name = gr.Textbox("me", label="Name", max_length=200)
            statement = gr.Textbox(label="Consent statement", info="Who this is, and what they agreed to.", lines=2)
            label = "A photo, a few, or video of one person"
            footage = gr.File(label=label, file_count="multiple", height=150, elem_id="footage")
            widgets.recorder("footage", _added, footage, footage)
            hint = "For video. Refining downloads a 47 MB network to the server, once."
            minutes = gr.Radio(_MINUTES, value=0, label="Training", info=hint)
        with gr.Column(scale=3, min_width=300):
            with gr.Row():
                go = gr.Button("Learn", variant="primary", scale=3, elem_id="learn")
                cancel = gr.Button("Cancel", min_width=90)
            status = widgets.html(
                widgets.note("One photo is enough. A minute of video, with head and shoulders in view, does better."),
                elem_id="learning",
            )
            moving = gr.Video(
                label="Driven by the example",
                autoplay=True,
                loop=True,
                interactive=False,
                visible=False,
                buttons=[],
                height=360,
                elem_id="moving",
            )
            live = gr.Button("Drive it with your camera", variant="primary", visible=False)
            sheet = widgets.html(elem_id="sheet")
            download = gr.DownloadButton("Download the target", visible=False)
            made = gr.File(label="Or a target file made elsewhere", height=150, elem_id="target-file")

    def downloadable(name: str, request: gr.Request) -> gr.DownloadButton:
        path = catalog.file(request, name)
        return gr.DownloadButton(value=path, visible=path is not None)

    def adopted(name: str, request: gr.Request, *sentences: str) -> dict[Any, Any]:
        return {
            picker: widgets.visitors_picker(catalog, request, name),
            download: downloadable(name, request),
            live: gr.Button(visible=True),
            moving: gr.Video(None, visible=False),
            status: widgets.note(f"{name} is now the target in every tab.", *sentences),
        }

    async def learn(
        files: list[str] | None, name: str, consent: str, minutes: float, request: gr.Request
    ) -> AsyncIterator[dict[Any, Any]]:
        previews: deque[Picture] = deque(maxlen=1)  # only the newest is ever shown

        def work(progress: Progress) -> tuple[Target, bool]:
            """The target, and whether it is from photos."""
            if not files or not name.strip() or not consent.strip():
                raise ReenactError("Give footage, a name and a consent statement first.")
            catalog.check_room(request)
            check_length(paths := list(map(Path, files)))
            photos = all(map(is_picture, paths))
            with TemporaryDirectory(dir=catalog.storage.new_folder(request)) as folder:
                out = Path(folder) / "target"
                options: dict[str, Any] = {"name": name, "minutes": minutes, "device": catalog.device}
                options |= {"minutes": 0, "size": 512} if photos else {}
                target = train(paths, out, consent=consent, progress=progress, preview=previews.append, **options)
                if not photos:
                    previews.append(read_picture(preview_path(out)))
            return target, photos

        def example(progress: Progress) -> Path:
            clip = catalog.storage.new_folder(request) / "moving.mp4"
            return catalog.reenactor(request, added).run(EXAMPLE_VIDEO, clip, progress=progress).path

        def newest() -> dict[Any, str]:
            return {sheet: widgets.image(previews.pop(), _SHEET) + widgets.note(_SHEET)} if previews else {}

        with explained(catalog.storage):
            async with aclosing((job := Job(work)).updates()) as bars:
                async for bar in bars:
                    yield {status: bar} | newest()
            target, photos = job.result
            # The target is kept only now that the job was not cancelled, and is offered before the next one can be.
            added = await asyncio.to_thread(catalog.add, request, target)
            offer = await asyncio.to_thread(adopted, added, request, *([] if photos else target.info.sentences()))
            yield offer | newest() | {statement: ""}  # or the next photo dropped would be learned under this one
            if photos:
                async with aclosing((drawing := Job(example)).updates()) as bars:
                    async for bar in bars:
                        yield {status: bar}
                yield {status: offer[status], moving: gr.Video(drawing.result, visible=True)}

    def take(file: str, request: gr.Request) -> dict[Any, Any]:
        with explained(catalog.storage):
            target = Target.load(Path(file))
            target.renderer(catalog.device)  # which alone can tell that a generator is damaged
            return adopted(catalog.add(request, target), request) | {sheet: "", made: None}

    def dropped(files: list[str] | None, consent: str) -> dict[Any, Any]:
        """Photos take seconds, so they are learned at once, if there is a statement."""
        with explained(catalog.storage):
            if not files or not all(is_picture(Path(file)) for file in files):
                return {at_once: False}
        asked = {} if consent.strip() else {status: widgets.note("Now write the consent statement, and press Learn.")}
        return {at_once: not asked} | asked

    at_once = gr.Checkbox(visible="hidden")
    footage.upload(dropped, [footage, statement], [at_once, status], **PRIVATE).success(None, at_once, js=_LEARN)
    live.click(None, js=_GO_LIVE)
    outputs = [picker, status, sheet, download, made, moving, live, statement]
    widgets.job_buttons(go, cancel, status, [sheet], learn, inputs=[footage, name, statement, minutes], outputs=outputs)
    picker.change(downloadable, picker, download, trigger_mode="always_last", **PRIVATE)
    made.upload(take, made, outputs, **PRIVATE).failure(None, None, made, js="() => null")


def _added(files: list[str] | None, event: gr.EventData) -> list[str]:
    return [*(files or []), widgets.uploaded(event)]
