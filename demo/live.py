"""The Live tab. Its frames go through `live_socket`, not through Gradio."""

from pathlib import Path
from typing import Any

import gradio as gr

from demo.jobs import check_length, explained
from demo.storage import Storage
from demo.widgets import PRIVATE, camera_script, html, motion_controls, static, uploaded
from reenact.media.reader import Video
from reenact.media.writer import write_video

_PUBLISH = "(target, converter, expression, pose) => { window.liveSettings = {target, converter, expression, pose} }"
_SHOW_CLIP = "() => { setTimeout(() => document.getElementById('live-clip')?.scrollIntoView({block: 'nearest'}), 300) }"
_OFFER_RECORDING = "() => { document.querySelector('#live [data-part=unsent]').hidden = false }"


def live_tab(storage: Storage, picker: gr.HTML) -> None:
    stage = html(static("live.html"), camera_script("live.js"), elem_id="live")
    clip = gr.Video(
        label="Your clip", interactive=False, visible=False, buttons=["download"], height=280, elem_id="live-clip"
    )
    with gr.Row():
        settings: list[Any] = [picker, *motion_controls()]
    gr.on([control.change for control in settings], None, settings, js=_PUBLISH)

    def finish_clip(event: gr.EventData, request: gr.Request) -> gr.Video:
        """What the browser recorded, as a marked MP4."""
        with explained(storage):
            check_length([recording := Path(uploaded(event))])
            video, out = Video(recording), storage.new_folder(request) / "live.mp4"
            write_video(out, video.frames(), video)
        recording.unlink()
        return gr.Video(out, visible=True)

    finished = stage.upload(finish_clip, None, clip, **PRIVATE)
    finished.success(None, js=_SHOW_CLIP)
    finished.failure(None, js=_OFFER_RECORDING)
