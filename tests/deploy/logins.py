"""PostgreSQL users that need their password, unlike the cluster's own."""

from tests.support.postgres import Postgres


def add_login(postgres: Postgres, user: str, password: str, database: str) -> None:
    """Makes the user, and a database that it owns."""
    admin = postgres.url("postgres")
    postgres.sql(admin, f"CREATE USER {user} PASSWORD $quote${password}$quote$")
    postgres.sql(admin, f'CREATE DATABASE "{database}" OWNER {user}')
    rules = postgres.folder / "data/pg_hba.conf"
    rules.write_text(f"host all {user} 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
    postgres.sql(admin, "SELECT pg_reload_conf()")
