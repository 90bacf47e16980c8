"""The Live tab. Its frames go through `live_socket`, not through Gradio."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import gradio as gr

from demo.jobs import Job, Jobs, Kind, Shown
from demo.limits import MAX_MINUTES, check_length
from demo.panels import JobPanel
from demo.widgets import camera_script, html, motion_controls, static
from reenact.media.reader import Frame, Video
from reenact.media.timing import at_constant_rate
from reenact.media.writer import write_video

_CLIP = Kind("clip", kept=None)
_PUBLISH = "(converter, expression, pose) => { window.liveSettings = {converter, expression, pose} }"


def save_clip(jobs: Jobs, request: Any, recording: Path) -> None:
    """Make what the browser recorded a marked MP4. Until that is done, the recording itself is on offer."""

    def work(job: Job) -> Shown:
        check_length([recording])
        video, out = Video(recording), job.folder / f"{recording.stem}.mp4"
        seconds = video.measured_seconds(60 * MAX_MINUTES)

        def frames() -> Iterator[Frame]:
            with closing(video.frames()) as recorded:
                for frame in at_constant_rate(recorded, video.rate):  # they came as the server drew them
                    job.report("Saving your clip", float(frame.time), seconds)
                    yield frame

        write_video(out, frames(), video)
        job.commit()
        recording.unlink()
        return Shown(media=out, downloads={"Download the clip": out})

    meanwhile = Shown(downloads={"Download your recording": recording})
    jobs.start(request, _CLIP, recording.stem.replace("-", " ").capitalize(), work, inputs=recording, shown=meanwhile)


def live_tab(jobs: Jobs) -> None:
    html(static("live.html"), camera_script("live.js"), elem_id="live")
    with gr.Row(elem_id="live-motion"):
        settings: list[Any] = list(motion_controls())
    gr.on([control.change for control in settings], None, settings, js=_PUBLISH)
    clips = JobPanel(jobs, _CLIP, again="Try again")

    def again(event: gr.EventData, request: gr.Request) -> dict[Any, Any]:
        save_clip(jobs, request, (failed := jobs.find(request, event.id)).inputs)
        jobs.drop([failed])
        return {}

    clips.on([clips.again], again)
