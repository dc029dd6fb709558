from tests.support.program import kochab


def test_ready_follows_the_server(server):
    assert server.cli("ready").stdout == ""
    server.stop()
    assert server.health_url in server.cli("ready", status=1).stderr


def test_a_server_without_its_database_is_not_ready(start_server_on, postgres):
    url = postgres.new_database()
    server = start_server_on({"KOCHAB_DATABASE": url})
    postgres.sql(postgres.url("postgres"), f"DROP DATABASE {url.split('/')[-1]} WITH (FORCE)")
    assert "answers 503" in server.cli("ready", status=1).stderr


def test_ready_says_when_no_server_has_started(tmp_path):
    assert "kochab serve" in kochab("ready", "--data-dir", tmp_path, status=1).stderr
