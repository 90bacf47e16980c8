"""The `reenact-demo` command."""

from typing import Annotated

from typer import Option

from reenact.terminal import command_group, run_command

app = command_group()


@app.command()
def serve(
    host: Annotated[str, Option(help="Anyone who can reach this address can use the page.")] = "127.0.0.1",
    port: Annotated[int | None, Option(min=1, max=65535, help="[default: the first free one from 7860]")] = None,
    target: Annotated[list[str] | None, Option(help="A target file to offer too. May be repeated.")] = None,
    device: Annotated[str | None, Option(help="cuda, cuda:N, mps or cpu.  [default: the best present]")] = None,
) -> None:
    """Serve a page on which a photo or a video drives a target."""
    from demo.app import launch  # Gradio takes seconds to import

    launch(host, port, target or [], device)


def main() -> None:
    run_command(app)
