"""Undoing mistakes and running maintenance, each after a preview."""

import os
from datetime import date

from playwright.sync_api import expect

from tests.console.browser import (
    card,
    open_tab,
    press,
    sign_in,
    snapshots,
    table_address,
)
from tests.console.orders import load_day
from tests.support.tables import (
    create_table,
    local_path,
)


def test_a_user_finds_a_bad_load_and_rolls_it_back(page, server, namespace, orders):
    good = orders.current_snapshot().snapshot_id
    bad = load_day(orders, date(2026, 1, 4), range(5000))
    dialog = page.get_by_role("dialog")

    sign_in(page, server)
    page.keyboard.press("/")
    page.keyboard.type(f"{namespace}.ord")
    page.keyboard.press("Enter")
    expect(page.get_by_role("figure").filter(has_text="Rows")).to_contain_text("5,120")
    open_tab(page, "History")
    snapshots(page).filter(has_text="+5,000 rows").filter(has_text=str(bad)).click()
    page.keyboard.press("ArrowDown")
    press(page, "Roll back to here")

    expect(dialog.get_by_role("row", name="Rows 5,120 120")).to_be_visible()
    expect(dialog.get_by_role("table").last).to_contain_text(str(bad))
    assert orders.refresh().current_snapshot().snapshot_id == bad
    press(dialog, "Roll back")
    expect(snapshots(page).filter(has_text="main")).to_contain_text(str(good))
    assert orders.refresh().scan().to_arrow().num_rows == 120

    open_tab(page, "Audit")
    expect(page.get_by_role("row").filter(has_text="Roll back table")).to_contain_text("root")


def test_a_rollback_does_not_undo_a_commit_that_its_preview_did_not_show(
    page, server, namespace, orders
):
    dialog = page.get_by_role("dialog")
    sign_in(page, server, table_address(namespace, "orders", "history"))
    snapshots(page).last.click()
    press(page, "Roll back to here")
    expect(dialog).to_contain_text("Undoes 2 commits")

    late = load_day(orders, date(2026, 1, 4), range(4))
    press(dialog, "Roll back")

    expect(dialog.get_by_role("alert")).to_contain_text(str(late))
    assert orders.refresh().current_snapshot().snapshot_id == late
    press(dialog, "Preview")
    expect(dialog).to_contain_text("Undoes 3 commits")


def test_a_user_undrops_a_table_whose_name_was_taken(page, server, api, namespace, orders):
    server.pyiceberg().purge_table(orders.name())
    create_table(api, namespace, "orders")
    dialog = page.get_by_role("dialog")

    sign_in(page, server, "catalogs/default")
    open_tab(page, "Dropped tables")
    press(page.get_by_role("row").filter(has_text=namespace), "Undrop")
    expect(dialog.get_by_role("alert")).to_contain_text("exists")
    dialog.get_by_label("Name").fill("restored")
    press(dialog, "Preview")
    expect(dialog).to_contain_text("3 snapshots")
    press(dialog, "Undrop")

    expect(page.get_by_role("heading", level=1)).to_have_text("restored")
    assert server.pyiceberg().load_table((namespace, "restored")).scan().to_arrow().num_rows == 120


def test_maintenance_deletes_only_after_its_preview(page, server, namespace, orders):
    orphan = local_path(orders.location()) / "data" / "left-behind.parquet"
    orphan.write_text("rows")
    os.utime(orphan, (0, 0))
    dialog = page.get_by_role("dialog")
    sign_in(page, server, table_address(namespace, "orders", "health"))

    press(page, "Remove orphans")
    press(dialog, "Preview")
    expect(dialog).to_contain_text("1 file, 4 B")
    assert orphan.exists()
    press(dialog, "Remove orphans")
    expect(card(page, "Jobs")).to_contain_text("Freed 1 file, 4 B")
    assert not orphan.exists()

    press(page, "Expire snapshots")
    dialog.get_by_label("Older than").fill("0s")
    press(dialog, "Preview")
    expect(dialog).to_contain_text("Snapshots to expire2")
    assert len(orders.refresh().snapshots()) == 3
    press(dialog, "Expire snapshots")
    expect(card(page, "Jobs")).to_contain_text("2 snapshots expired")
    expect(card(page, "Jobs")).to_contain_text("Deletes in")
    assert len(orders.refresh().snapshots()) == 1
    assert orders.scan().to_arrow().num_rows == 120
