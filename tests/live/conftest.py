from functools import partial

import pytest
from playwright.async_api import expect

from support.web import CHROMIUM, browser_page, served

expect.set_options(timeout=30_000)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "teach"


@pytest.fixture
def serve(mosquitto, folder):
    return partial(served, mosquitto, folder)


@pytest.fixture
async def page():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    async with browser_page() as page:
        yield page
