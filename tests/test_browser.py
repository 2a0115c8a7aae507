"""Notebook 00 in JupyterLab, typed into and clicked on in a real browser."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys

import pytest
from conftest import ROOT, wait_for
from playwright.sync_api import expect, sync_playwright

from sgnutils.display.replays import load_replays

NOTEBOOK = ROOT / "notebooks" / "00_start_here.ipynb"


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def chromium():
    if not (path := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("chromium is not on the PATH")
    return path


@pytest.fixture
def address(chromium, tmp_path):
    (tmp_path / "notebooks").mkdir()
    shutil.copy(NOTEBOOK, tmp_path / "notebooks")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", f"--port={port}"]
    command += ["--ip=127.0.0.1", "--expose-app-in-browser", "--LabApp.news_url=None"]
    command += ["--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    own = {f"JUPYTER_{part}_DIR": str(tmp_path / part) for part in ("CONFIG", "DATA", "RUNTIME")}
    own |= {"JUPYTER_TOKEN": token}
    with subprocess.Popen(command, cwd=tmp_path / "notebooks", env=os.environ | own) as server:
        try:
            wait_for(lambda: listening(port))
            yield f"http://127.0.0.1:{port}/lab/tree/{NOTEBOOK.name}?token={token}"
        finally:
            server.terminate()


def test_a_reader_types_drives_and_saves(chromium, address, tmp_path):
    expect.set_options(timeout=180_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1280, "height": 2000})
        page.goto(address)
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        panel = page.locator(".widget-vbox")
        expect(panel).to_be_attached()
        page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(6, 'start')")
        text = panel.get_by_label("Instruction")

        text.fill("go to the tal")
        text.blur()  # a click elsewhere submits nothing
        page.wait_for_timeout(1500)
        expect(panel).not_to_contain_text("'tal'")
        text.fill("go to the talest box")
        text.press("Enter")
        expect(panel).to_contain_text("did you mean 'tallest'?")
        text.fill("the NEAREST thing!")
        text.press("Enter")
        expect(text).to_have_value("go to the closest object")
        expect(panel.locator(".widget-readout")).to_have_text(re.compile("[1-9]"))  # it plays
        page.screenshot(path=tmp_path / "typed.png")
        picture, frame = panel.locator("img").bounding_box(), panel.bounding_box()
        assert picture["x"] + picture["width"] <= frame["x"] + frame["width"]

        panel.get_by_role("button", name="Go", exact=True).click()
        panel.get_by_role("button", name="Save", exact=True).click()
        expect(panel).to_contain_text("Saved as")
        page.wait_for_timeout(1500)
        expect(panel).to_contain_text("Saved as")  # though the walk has gone on
        room = panel.get_by_label("Room").input_value()
        panel.get_by_role("button", name="New room").click()
        expect(panel.get_by_label("Room")).not_to_have_value(room)
        page.wait_for_timeout(1500)
        expect(panel.locator(".widget-readout")).to_have_text("0")

        for steps, name in enumerate(("Left", "Forward", "Forward"), 1):
            panel.get_by_role("button", name=name, exact=True).click()
            expect(panel).to_contain_text(f"you: running, {steps} steps")
        panel.get_by_role("button", name="Save", exact=True).click()
        expect(panel).to_contain_text(re.compile("Saved as .*you-1"))
        panel.get_by_role("button", name="Start again").click()
        expect(panel).to_contain_text("you: running, 0 steps")
        panel.get_by_role("button", name="Load").click()
        expect(panel).to_contain_text("you: running, 3 steps")
        page.screenshot(path=tmp_path / "driven.png")
    (saved,) = load_replays(tmp_path / "notebooks/runs/replays/you-1.jsonl")
    assert saved.actions == [0, 2, 2]
