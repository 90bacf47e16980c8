"""Visitors' files and the page's jobs, without a server."""

import asyncio
import gc
import os
import re
import shutil
import time
import weakref
from contextlib import aclosing
from types import SimpleNamespace

import gradio as gr
import pytest
from fastapi.testclient import TestClient
from PIL import Image
from serving import full_disk

from demo.catalog import Catalog
from demo.jobs import explained
from demo.page import page
from demo.server import _application
from demo.storage import COOKIE, Storage
from reenact import Frontalizer, ReenactError, Reenactor, Target
from reenact.target_lookup import target_path

VISITOR = SimpleNamespace(cookies={COOKIE: "a"})


@pytest.fixture
def catalog(tmp_path):
    (tmp_path / "root").mkdir()
    return Catalog([target_path("grid-s1")], Storage(tmp_path / "root"), "cpu")


def files(catalog):
    return [path for path in catalog.storage.root.rglob("*") if path.is_file()]


def test_files_are_swept_before_their_hour_is_up(tmp_path):
    ours, killed, running = (tmp_path / f"face-reenact-demo-{name}" for name in "abc")
    for folder in (ours, killed / "visitor", running, tmp_path / "unrelated"):
        folder.mkdir(parents=True)
    storage = Storage(ours)
    folder = storage.new_folder(SimpleNamespace(cookies={COOKIE: "../x"}))
    for path, minutes in ((folder / "old", 56), (folder / "new", 54), (killed, 56), (tmp_path / "unrelated", 56)):
        path.touch()
        os.utime(path, (time.time() - 60 * minutes,) * 2)
    storage.sweep()
    assert [path.name for path in folder.iterdir()] == ["new"] and folder.is_relative_to(ours)
    assert sorted(path.name[-1] for path in tmp_path.iterdir()) == ["a", "c", "d"]


def test_a_target_is_kept_by_using_it_and_not_by_listing_it(target, tmp_path):
    catalog = Catalog([target_path("grid-s1")], Storage(tmp_path), "cpu")
    visitor = SimpleNamespace(cookies={COOKIE: "a"})
    name = catalog.add(visitor, target)
    os.utime(path := catalog.file(visitor, name), (1, 1))
    assert catalog.get(visitor, name).name == "grid-s1 (2)" and path.stat().st_mtime == 1
    catalog.reenactor(visitor, name)
    assert path.stat().st_mtime > time.time() - 60
    assert catalog.names(SimpleNamespace(cookies={COOKIE: "b"})) == ["grid-s1"]


def test_sweeping_outlives_a_removed_folder_and_an_error(catalog, caplog):
    (root := catalog.storage.root).rmdir()
    root.touch()
    catalog.sweep()
    assert "could not be deleted" in caplog.text
    root.unlink()
    catalog.sweep()
    assert root.is_dir() and root.stat().st_mode & 0o077 == 0
    shutil.rmtree(root)
    assert catalog.storage.new_folder(VISITOR).is_dir()


@pytest.mark.parametrize("delete", [Catalog.sweep, lambda catalog: catalog.forget(VISITOR)], ids=["swept", "asked"])
def test_a_deleted_target_leaves_the_memory(catalog, target, delete):
    name = catalog.add(VISITOR, target)
    loaded = weakref.ref(catalog.get(VISITOR, name))
    assert loaded() is catalog.get(VISITOR, name)
    os.utime(catalog.file(VISITOR, name), (1, 1))
    delete(catalog)
    gc.collect()
    assert loaded() is None and not files(catalog)


def test_a_full_disk_is_explained_and_leaves_what_was_saved(catalog, target, photo):
    name = catalog.add(VISITOR, target)
    saved, reenactor = files(catalog), catalog.reenactor(VISITOR, name)
    app = _application(catalog, auth=None, training=False, streams=1, study=None)
    http = TestClient(app, cookies=VISITOR.cookies)
    for work in (
        lambda: catalog.add(VISITOR, target),
        lambda: reenactor.run(photo, catalog.storage.new_folder(VISITOR) / "out.png"),
    ):
        with pytest.raises(gr.Error, match="File too large") as shown, full_disk(20_000), explained(catalog.storage):
            work()
        assert str(catalog.storage.root) not in shown.value.message
    with full_disk(20_000):
        reply = http.post("/gradio_api/upload", files={"files": bytes(100_000)})
    assert reply.status_code == 507 and "File too large" in reply.json()["detail"]
    assert files(catalog) == saved and catalog.names(VISITOR) == ["grid-s1", name]


def test_the_commands_advice_becomes_the_pages(catalog, photo):
    folder = catalog.storage.new_folder(VISITOR)
    Image.new("RGB", (99, 99)).save(blank := folder / "blank.png")

    def offline():
        raise ReenactError("Check the connection, or train with --minutes 0, which needs no download.")

    for work, advice in (
        (lambda: Target.load(blank), r"^blank\.png: .* the New target tab\.$"),
        (lambda: Reenactor().run(folder / "gone.png", folder / "o.png"), r"^gone\.png: .* Upload it again\.$"),
        (lambda: Reenactor(face=2).photo(photo), r"no face 2; 1 found\. Choose another under Face\.$"),
        (lambda: Frontalizer().run(blank, folder / "o.png"), r"^blank\.png: no face was found(?!.*5pt)"),
        (offline, "or choose Quick, which"),
    ):
        with pytest.raises(gr.Error) as shown, explained(catalog.storage):
            work()
        assert re.search(advice, shown.value.message)


def test_a_target_is_offered_as_soon_as_it_takes_a_place(catalog, photo):
    blocks = page(catalog, training=True)
    (learn,) = (event.fn for event in blocks.fns.values() if event.name == "learn")
    (picker,) = (block for block in blocks.blocks.values() if block.elem_id == "targets")

    async def cancelled_once_kept():
        async with aclosing(learn([str(photo)], "me", "A test", 0, VISITOR)) as updates:
            async for update in updates:
                if "me" in catalog.names(VISITOR):
                    return update

    assert asyncio.run(cancelled_once_kept())[picker].value == "me"
    assert [path.name for path in files(catalog)] == ["me.safetensors"]
