"""Apache's OpenAPI files, from the folder that SHARED_DIR names."""

import functools
import os
from pathlib import Path

from tests.support import openapi

FOLDER = Path(os.environ["SHARED_DIR"]) / "spec"

# Each file with the path that it is served below. Polaris's repeats an older copy of Iceberg's.
BASES = {
    "polaris-management.yaml": "/api/management/v1",
    "polaris-catalog.yaml": "/api/catalog",
    "iceberg-rest-catalog.yaml": "/api/catalog",
}


@functools.cache
def document(file: str) -> dict:
    return openapi.load(FOLDER / file)


@functools.cache
def operations() -> dict[str, tuple[str, dict]]:
    """The file and the description of each operation, by the name that str(Route) gives."""
    return {
        name: (file, operation)
        for file, base in BASES.items()
        for name, operation in openapi.operations(document(file), base)
    }
