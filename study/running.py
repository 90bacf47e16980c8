"""A study in progress: what each participant is shown next. No method's name leaves this module."""

from functools import cache, partial
from pathlib import Path
from secrets import token_hex
from typing import Any, get_args
from urllib.parse import quote

from reenact.errors import ReenactError
from study.messages import Age, Answer, Caller, Gender, Joining, Wanted
from study.plan import Plan
from study.schedule import trials_of
from study.stimuli import Index, media_path
from study.store import Participant, Store

_PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc="
_LEFT = {"source": "Source", "target": "Target person"}


class Running:
    def __init__(self, folder: Path, plan: Plan, media: Index, store: Store) -> None:
        self.plan, self._folder, self._media, self._store = plan, folder, media, store
        self._trials = cache(partial(trials_of, plan))
        self._room: tuple[int, float] = plan.participants, plan.dropout_minutes

    def state(self, caller: Caller) -> dict[str, Any]:
        if person := self._store.find(caller.token, caller.prolific_pid):
            return self._next(person)
        if not self._store.has_room(*self._room):
            return {"page": "full"}
        return {"page": "consent", "consent": self.plan.consent, "age": get_args(Age), "gender": get_args(Gender)}

    def join(self, joining: Joining) -> dict[str, Any]:
        about = joining.model_dump(exclude={"token"}) | {"consent": self.plan.consent}
        person = self._store.join(*self._room, joining.token, about)
        return self._next(person) if person else {"page": "full"}

    def rate(self, answer: Answer) -> dict[str, Any]:
        """An answer to any trial but the next changes nothing, so that sending one twice is harmless."""
        person, stored = self._store.find(answer.token), False
        if person and answer.position == person.position < len(trials := self._trials(person.slot)):
            code = self.plan.completion.code or token_hex(4).upper()
            stored = self._store.rate(person, trials, answer.score, answer.response_ms, code)
        return self.state(Caller(token=answer.token)) | {"stored": stored}

    def withdraw(self, caller: Caller) -> dict[str, Any]:
        self._store.withdraw(caller.token or "")
        return {"page": "withdrawn"}

    def clip(self, wanted: Wanted) -> bytes | None:
        """One side of the participant's next trial, or of the one after it."""
        person = self._store.find(wanted.token)
        if not person or wanted.position > min(person.position + 1, len(trials := self._trials(person.slot)) - 1):
            return None
        trial = trials[wanted.position]
        name = trial.method if wanted.side == "right" and trial.method else self.plan.question(trial.question).reference
        path = media_path(self._folder, self._media[name][trial.clip])
        try:
            return path.read_bytes()
        except OSError as error:
            raise ReenactError(f"{path}: this clip cannot be read ({error.strerror}). Restore it.") from None

    def _next(self, person: Participant) -> dict[str, Any]:
        if code := person.completion_code:
            from_prolific = person.prolific_pid and self.plan.completion.code
            link = self.plan.completion.return_url or (
                _PROLIFIC_RETURN + quote(code, safe="") if from_prolific else None
            )
            return {"page": "done", "token": person.token, "code": code, "link": link}
        trials = self._trials(person.slot)
        trial = trials[person.position]
        question = self.plan.question(trial.question)
        told = (
            trial.told and f"This trial checks your attention. Choose {trial.told}, {self.plan.scale[trial.told - 1]}."
        )
        return {
            "page": "trial",
            "token": person.token,
            "position": person.position,
            "total": len(trials) - 1,
            "question": told or question.text,
            "topic": question.text,
            "left": _LEFT[question.reference],
            "scale": self.plan.scale,
            "instructions": None if person.position else self.plan.instructions,
        }
