"""Putting the page together, and serving it."""

from collections.abc import Sequence
from pathlib import Path

import gradio as gr

from demo.upload import EXAMPLE, upload_tab
from reenact.errors import ReenactError
from reenact.target import Target, bundled_targets, target_path

MAX_UPLOAD = "500mb"
KEEP_MINUTES = 60
_SWEEP_SECONDS = 300
_CSS = """
.gradio-container { max-width: 1080px !important; margin: auto !important; }
#result-video video, #result-picture img { width: 100%; height: 100%; object-fit: contain; }
"""


def page(targets: dict[str, Target], device: str | None) -> gr.Blocks:
    sweep = _SWEEP_SECONDS, 60 * KEEP_MINUTES - _SWEEP_SECONDS
    with gr.Blocks(title="face-reenact", analytics_enabled=False, delete_cache=sweep) as blocks:
        gr.Markdown("# face-reenact\nAny face, in a photo or a video, drives one target person.")
        upload_tab(targets, device)
        gr.Markdown(
            "Every result is marked as AI-generated. Uploads and results stay on the machine that serves this page, "
            f"which deletes them within {KEEP_MINUTES} minutes."
        )
    return blocks


def launch(host: str, port: int | None, own_targets: Sequence[str], device: str | None) -> None:
    """Serve until interrupted. The user's own targets come first, so that the first of them is the one selected."""
    targets: dict[str, Target] = {}
    for path in dict.fromkeys(map(Path.resolve, [*map(target_path, own_targets), *bundled_targets().values()])):
        target = Target.load(path)
        targets[f"{target.name} ({len(targets) + 1})" if target.name in targets else target.name] = target
    blocks = page(targets, device)
    try:
        blocks.launch(
            server_name=host,
            server_port=port,
            share=False,
            allowed_paths=[str(EXAMPLE)],
            theme=gr.themes.Soft(primary_hue="sky", font=["system-ui", "sans-serif"]),
            css=_CSS,
            max_file_size=MAX_UPLOAD,
            footer_links=["api"],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
        )
    except OSError as error:
        raise ReenactError(f"{host}:{port or 7860}: cannot listen there. Choose another --port or --host.") from error
