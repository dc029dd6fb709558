"""Signing in, and letting others in."""

import re

from playwright.sync_api import expect

from tests.console.browser import (
    card,
    follow,
    open_tab,
    press,
    sign_in,
    submit_credential,
)
from tests.support.admin import Admin, unique
from tests.support.tables import (
    create_table,
)


def test_an_administrator_lets_a_new_principal_read_one_table(page, server, file_root):
    name = unique("new")
    main, dialog = page.get_by_role("main"), page.get_by_role("dialog")

    def submit(verb: str, **fields: str) -> None:
        for label, value in fields.items():
            dialog.get_by_label(label, exact=True).fill(value)
        press(dialog, verb)

    def create(what: str, **fields: str) -> None:
        press(page, f"New {what}")
        submit("Create", Name=name, **fields)
        expect(page.get_by_role("button", name=f"New {what}")).to_have_count(0)

    def add_member(title: str) -> None:
        press(card(page, title), "Add")
        submit("Add", Name=name)
        expect(card(page, title).get_by_role("link")).to_have_text(name)

    sign_in(page, server, "principals")
    create("principal")
    credential = ":".join(dialog.locator("code").all_inner_texts())
    press(dialog, "Done")
    follow(page, "Principal roles")
    create("principal role")
    add_member("Principals")
    follow(page, "Kochab")
    create("catalog", Location=f"file://{file_root}/{name}")
    press(page, "New namespace")
    submit("Create", Name="sales")
    expect(page.get_by_role("heading", level=1)).to_have_text("sales")
    for table in ["open", "closed"]:
        create_table(server.api(warehouse=name), "sales", table)

    follow(main, name)
    open_tab(page, "Roles")
    create("catalog role")
    add_member("Principal roles")
    press(page, "Grant")
    dialog.get_by_label("On", exact=True).select_option("table")
    submit("Grant", Namespace="sales", Name="open")
    expect(card(page, "Grants")).to_contain_text("TABLE_READ_DATAtable sales.open")
    page.goto(f"{server.url}/#/catalogs/{name}/namespaces/sales/tables/open/access")
    row = page.get_by_role("row").filter(has_text="TABLE_READ_DATA on the table")
    expect(row.get_by_role("link")).to_have_text([name] * 3)

    press(page, "Sign out")
    submit_credential(page, credential)
    expect(main).to_contain_text("You do not have access to this")
    follow(main, name)
    expect(card(page, "Contents").get_by_role("link")).to_have_text(["sales.open"])


def test_an_administrator_takes_access_away(page, server, api):
    user = Admin(api).create_user("TABLE_LIST")
    dialog = page.get_by_role("dialog")
    sign_in(page, server, f"catalogs/default/roles/{user.name}")

    press(card(page, "Grants"), "Revoke")
    press(dialog, "Revoke")
    expect(card(page, "Grants")).to_contain_text("It has none")
    press(page, f"Remove {user.name}")
    press(dialog, "Revoke")
    expect(card(page, "Principal roles")).to_contain_text("None holds this role")
    press(page, "Delete")
    press(dialog, "Delete")
    expect(card(page, "Catalog roles")).to_contain_text("catalog_admin")
    expect(card(page, "Catalog roles")).not_to_contain_text(user.name)


def test_a_wrong_secret_is_refused_and_a_deleted_principal_is_signed_out(page, server, api):
    user = Admin(api).create_user("CATALOG_MANAGE_METADATA")
    page.goto(f"{server.url}/#/catalogs/default/namespaces/absent")
    submit_credential(page, user.credential + "x")
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"\w"))
    submit_credential(page, user.credential)
    expect(page.get_by_role("main")).to_contain_text("Namespace does not exist: absent")
    assert user.credential.split(":")[1] not in str(page.context.storage_state())

    Admin(api).ok("DELETE", "principals", user.name)
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("Sign in to Kochab")
