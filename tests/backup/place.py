"""Where a database is, for the subcommands that open it themselves."""


def flags_of(server) -> list:
    if server.database_url:
        return ["--database", server.database_url]
    return ["--data-dir", server.data_dir]
