"""The `reenact-demo` command. Gradio takes seconds to import, so each command imports what it needs when it runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from reenact.errors import ReenactError, plain
from reenact.settings import DEFAULT_TARGET
from reenact.terminal import command_group, run_command
from study.cli import DatabaseOption, HostOption, PortOption

app = command_group()

Targets = Annotated[list[str] | None, Option(help="A name, a file or hf://OWNER/REPO/FILE to offer. May be repeated.")]
Training = Annotated[bool, Option(help="Let visitors learn and upload targets of their own.")]


@app.callback(invoke_without_command=True, no_args_is_help=False)
def serve(
    context: Context,
    host: HostOption = "127.0.0.1",
    port: PortOption = None,
    public_name: Annotated[list[str] | None, Option(help="The host name that a proxy in front answers to.")] = None,
    auth: Annotated[str | None, Option(metavar="USER:PASSWORD", envvar="REENACT_AUTH", help="Ask for a login.")] = None,
    target: Targets = None,
    training: Training = True,
    streams: Annotated[int, Option(min=1, help="How many cameras may be live at once.")] = 4,
    study: Annotated[Path | None, Option(metavar="DIR", help="Serve this study too, at /study/.")] = None,
    database: DatabaseOption = None,
    device: Annotated[str | None, Option(help="cuda, cuda:N, mps or cpu.  [default: the best present]")] = None,
) -> None:
    """Serve a page on which a camera, a photo or a video drives a target."""
    if context.invoked_subcommand:
        if target:
            raise ReenactError("This --target is the local page's. For a Space, put it after `space DIR`.")
        return
    from demo import server
    from reenact.target_lookup import bundled_targets, target_path

    targets = [*map(target_path, [*(target or []), DEFAULT_TARGET]), *bundled_targets().values()]
    server.serve(
        targets,
        host=host,
        port=port,
        public_names=public_name or [],
        auth=auth,
        training=training,
        streams=streams,
        study=study,
        database=database,
        device=device,
    )


@app.command()
def space(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder to write.")],
    target: Targets = None,
    training: Training = False,
    push: Annotated[str | None, Option(metavar="OWNER/NAME", help="Upload it to this Space.")] = None,
    public: Annotated[bool, Option("--public", help="Make a new Space public.  [default: private]")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a Space written there before.")] = False,
) -> None:
    """Write the page as a Hugging Face Space. It offers a real person only if --target names them."""
    from demo.space import write_space

    names = write_space(folder, target or [], training=training, overwrite=overwrite, push=push, public=public)
    print(plain(f"Wrote {folder}, offering {', '.join(names)}, with training {'on' if training else 'off'}."))
    if push:
        print(plain(f"Uploaded it to the Space {push}."))


def main() -> None:
    run_command(app)
