"""Makes docs/console.png: .venv/bin/python -m scripts.screenshot

It needs what scripts/test has set up. The picture's typeface is in Debian's fonts-inter.
"""

import random
import tempfile
from datetime import UTC, datetime, timedelta
from typing import Any
from unittest.mock import patch

from tests.console.browser import chromium, sign_in, table_address
from tests.console.orders import create_orders, load_day
from tests.support.program import ROOT
from tests.support.server import Server
from tests.support.tables import create_namespace, create_table, create_view

DAYS = 20
OTHER_TABLES = ["sales.customers", "sales.refunds", "web.page_views", "web.sessions"]


def fill(server: Any) -> int:
    """Nightly loads, of which the last but one is far too large. Returns the snapshot before it."""
    api = server.api()
    for namespace in ["finance", "sales", "web"]:
        create_namespace(api, namespace)
    for name in OTHER_TABLES:
        create_table(api, *name.split("."))
    create_view(api, "sales", "daily_revenue")

    table = create_orders(server, "sales")
    sizes = random.Random(1)
    ids = range(0)
    loads = []
    for age in range(DAYS, 0, -1):
        night = datetime.now(UTC) - timedelta(days=age - 1, hours=3)
        ids = range(ids.stop, ids.stop + (96_410 if age == 2 else sizes.randrange(4000, 9000)))
        with patch("pyiceberg.table.snapshots.time") as clock:
            clock.time.return_value = night.timestamp()
            loads.append(int(load_day(table, night.date(), ids)))
    table.manage_snapshots().create_tag(loads[-5], "month-end").commit()
    return loads[-3]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        server = Server(folder, None, None, [], None, None)
        server.start()
        try:
            address = table_address("sales", "orders", f"history?snapshot={fill(server)}")
            page = browser.new_page(viewport={"width": 1280, "height": 760})
            sign_in(page, server, address)
            page.get_by_role("listbox").get_by_role("option", selected=True).blur()
            page.get_by_role("link", name="daily_revenue").wait_for()
            page.screenshot(path=ROOT / "docs" / "console.png")
        finally:
            server.stop()


if __name__ == "__main__":
    main()
