"""Clients choose a storage driver by a location's scheme, and compare locations as text."""

import pytest

from tests.support.api import path_of
from tests.support.tables import create_namespace, create_table, local_path, set_properties


@pytest.mark.parametrize("scheme", ["file://", "file:", ""])
def test_metadata_files_are_named_as_their_folder_is_spelt(server, api, scheme):
    create_namespace(api, "ns")
    folder = f"{scheme}{server.warehouse}/ns/t"
    first = create_table(api, "ns", "t", location=folder)["metadata-location"]
    moved = set_properties({"write.metadata.path": folder + "/other//"})
    second = api.ok("POST", path_of("ns", "t"), moved)["metadata-location"]

    assert first.startswith(folder + "/metadata/00000-") and local_path(first).is_file()
    assert second.startswith(folder + "/other/00001-") and local_path(second).is_file()
