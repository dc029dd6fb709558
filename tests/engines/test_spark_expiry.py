import pytest

from tests.support.lakes import Lake
from tests.support.spark_expiry import compare_expiries

pytestmark = [pytest.mark.jvm, pytest.mark.xdist_group("spark")]


@pytest.mark.parametrize("version", [2, 3])
def test_expiry_deletes_what_spark_deletes(spark_server, spark, version):
    compare_expiries(Lake(spark_server), spark, version)
