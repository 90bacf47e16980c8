"""Making a study's folder from a folder of stimuli."""

from pathlib import Path
from secrets import randbelow

from reenact.plumbing.files import new_folder
from reenact.plumbing.progress import Progress, silent
from study.defaults import PARTICIPANTS, SECONDS, SIZE
from study.design.plan import PLAN_FILE, Plan, parse_plan, plan_text
from study.design.stimuli import REFERENCES, find_stimuli, write_media


def create_study(
    folder: Path,
    stimuli: Path,
    *,
    participants: int = PARTICIPANTS,
    trials: int | None = None,
    seed: int | None = None,
    size: int = SIZE,
    seconds: float = SECONDS,
    progress: Progress = silent,
) -> Plan:
    with new_folder(folder) as partial:
        found = find_stimuli(stimuli, seconds, progress)
        methods, seed = [name for name in found if name not in REFERENCES], randbelow(10**9) if seed is None else seed
        text = plan_text(methods, list(found["source"]), participants, trials, seed)
        plan = parse_plan(text, stimuli, "Run `init` again with another value.")
        write_media(found, partial, size + size % 2, progress)  # H.264 in browsers needs even sides
        (partial / PLAN_FILE).write_text(text, "utf-8")
    return plan
