"""Polaris's own command line sets up a catalog and a user, as whom PyIceberg then works."""

import json
from importlib.metadata import entry_points
from urllib.parse import urlsplit

import pyarrow as pa
import pytest
from pyiceberg.exceptions import ForbiddenError


@pytest.fixture
def polaris(server, tmp_path, monkeypatch, capsys):
    """Runs the `polaris` command in this process, since each start of it takes seconds."""
    monkeypatch.setenv("HOME", str(tmp_path))
    main = entry_points(group="console_scripts")["polaris"].load()
    address = urlsplit(server.url)
    client_id, secret = server.credential.split(":")
    options = f"--host {address.hostname} --port {address.port}"
    options += f" --client-id {client_id} --client-secret {secret}"

    def run(command: str) -> str:
        monkeypatch.setattr("sys.argv", f"polaris {options} {command}".split())
        main()
        return capsys.readouterr().out

    return run


def test_the_polaris_cli_sets_up_a_user_for_pyiceberg(server, file_root, polaris):
    polaris(f"catalogs create lake --storage-type file --default-base-location file://{file_root}")
    credentials = json.loads(polaris("principals create ada"))
    polaris("principal-roles create engineers")
    polaris("principal-roles grant engineers --principal ada")
    polaris("catalog-roles create writers --catalog lake")
    polaris("catalog-roles grant writers --catalog lake --principal-role engineers")
    role = "--catalog lake --catalog-role writers"
    polaris(f"privileges catalog grant {role} CATALOG_MANAGE_CONTENT")
    assert "CATALOG_MANAGE_CONTENT" in polaris(f"privileges list {role}")

    uri = server.url + "/polaris/api/catalog"
    catalog = server.pyiceberg(
        uri=uri,
        warehouse="lake",
        credential="{clientId}:{clientSecret}".format(**credentials),
        scope="PRINCIPAL_ROLE:ALL",
        **{"oauth2-server-uri": uri + "/v1/oauth/tokens"},
    )
    rows = pa.table({"id": [1, 2, 3]})
    catalog.create_namespace("sales")
    catalog.create_table("sales.orders", rows.schema).append(rows)
    assert catalog.load_table("sales.orders").scan().to_arrow() == rows

    polaris(f"privileges catalog revoke {role} CATALOG_MANAGE_CONTENT")
    with pytest.raises(ForbiddenError):
        catalog.load_table("sales.orders")
