"""Polaris's own command line sets up a catalog and a user, as whom PyIceberg then works."""

import json

import pyarrow as pa
import pytest
from pyiceberg.exceptions import ForbiddenError

from tests.support import polaris_cli


@pytest.fixture
def polaris(server):
    return lambda command: polaris_cli.run(server, *command.split())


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
