"""Putting the page together."""

import gradio as gr

from demo import widgets
from demo.catalog import Catalog
from demo.frontalize import frontalize_tab
from demo.how import how_tab
from demo.jobs import MAX_MINUTES
from demo.live import live_tab
from demo.new_target import new_target_tab
from demo.storage import KEEP_MINUTES, MAX_UPLOAD
from demo.upload import upload_api, upload_tab
from demo.widgets import PRIVATE
from study.web import private_blocks

MAX_QUEUED = 16
_HEADER = "<header><h1>face-reenact</h1><p>Any face drives the target you choose.</p></header>"
_PRIVACY = (
    "Every result is marked as AI-generated. Camera frames go to the machine that serves this page, and are not kept. "
    f"Uploads (at most {MAX_UPLOAD // 10**6} MB and {MAX_MINUTES} minutes), results and your own targets are for this "
    f"browser alone, and are deleted within {KEEP_MINUTES} minutes; a target's time starts again whenever it is used."
)


def page(catalog: Catalog, *, training: bool) -> gr.Blocks:
    with private_blocks("face-reenact") as blocks:
        widgets.html(_HEADER, widgets.static("page.js"))
        picker = widgets.target_picker(catalog)
        with gr.Tab("Live"):
            live_tab(catalog.storage, picker)
        with gr.Tab("Upload"):
            upload_tab(catalog, picker)
        if training:
            with gr.Tab("New target"):
                new_target_tab(catalog, picker)
        with gr.Tab("Frontalize"):
            frontalize_tab(catalog)
        with gr.Tab("How it works") as tab:
            how_tab(catalog, picker, tab)
        upload_api(catalog)
        with gr.Row(elem_id="privacy"):
            widgets.html(widgets.note(_PRIVACY), scale=5, min_width=280)
            forget = gr.Button("Delete my files now", size="sm", scale=0, min_width=170)

        def own_targets(chosen: str, request: gr.Request) -> object:
            has_own = len(catalog.names(request)) > len(catalog.shared)
            return widgets.visitors_picker(catalog, request, chosen) if has_own else gr.skip()

        def delete(request: gr.Request) -> None:
            catalog.forget(request)

        blocks.load(own_targets, picker, picker, **PRIVATE)
        forget.click(delete, **PRIVATE).success(None, js="() => location.reload()")
    return blocks.queue(max_size=MAX_QUEUED, api_open=False)
