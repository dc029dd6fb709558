"""A module's tests share a server and a browser. Each has a profile and a namespace of its own."""

from datetime import date

import pytest

from tests.console.browser import PATIENCE_MS, chromium
from tests.console.orders import create_orders, load_day
from tests.support.admin import unique
from tests.support.tables import create_namespace


# Playwright keeps an event loop running in this thread, which other modules must not inherit.
@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def server(start_module_server, file_root):
    return start_module_server("--file-root", file_root)


@pytest.fixture
def namespace(api):
    name = unique("ns")
    create_namespace(api, name)
    return name


@pytest.fixture
def orders(server, namespace):
    """Three days of 40 rows each."""
    table = create_orders(server, namespace)
    for day in range(3):
        load_day(table, date(2026, 1, 1 + day), range(40 * day, 40 * day + 40))
    return table


@pytest.fixture
def page(browser, server):
    """Fails the test on an exception, a breach of the policy, or a request to anywhere else."""
    faults = []

    def on_message(message):
        # The browser logs each refusal by the server too, and tests provoke those.
        if message.type == "error" and "responded with a status of 4" not in message.text:
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith(server.url + "/"):
            faults.append(request.url)

    with browser.new_context() as profile:
        profile.set_default_timeout(PATIENCE_MS)
        page = profile.new_page()
        page.on("pageerror", faults.append)
        page.on("console", on_message)
        page.on("request", on_request)
        yield page
    assert faults == []
