/* PostgreSQL through libpq's pipeline mode: a batch is sent whole, then its results are read. */
#include <errno.h>
#include <libpq-fe.h>
#include <poll.h>

#include "db/driver.h"

#define INT8_OID 20
#define TEXT_OID 25
#define DIVISION_BY_ZERO "22012"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, PQconninfoFree)

typedef struct {
    PGconn *conn;
    GHashTable *prepared; /* SQL text to statement name */
    unsigned names_used;
    int64_t deadline; /* of the batch in flight, in monotonic microseconds */
    bool broken;
} Session;

/*
 * Every query is written for an index, and must keep using it although its plan was made while
 * the tables were empty. A replica that hangs must not hold the structure lock for ever. And an
 * acknowledged commit is on disk, whatever the server's default.
 */
static const char session_settings[] =
    "SET search_path = kochab; SET client_min_messages = error;"
    "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off;"
    "SET statement_timeout = '15s'; SET idle_in_transaction_session_timeout = '10s';"
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'";

static void session_disconnect(void *data)
{
    Session *session = data;

    PQfinish(session->conn);
    g_hash_table_unref(session->prepared);
    g_free(session);
}

static bool fail_connection(Session *session, ErrorCode code, GError **error)
{
    g_autofree char *reason = g_strdup(PQerrorMessage(session->conn));

    session->broken = true;
    return fail(error, code, "PostgreSQL: %s",
                *reason ? g_strstrip(g_strdelimit(reason, "\n\t", ' ')) : "no answer in time");
}

/* libpq's own messages would quote the URL, or take part of a password for the host name. */
static bool check_url(const char *url, GError **error)
{
    g_autoptr(PQconninfoOption) options = PQconninfoParse(url, NULL);
    const char *after_scheme = strstr(url, "://");
    g_autofree char *server = after_scheme ? g_strdup(after_scheme + 3) : NULL;

    if (options && server) {
        const char *at = strrchr(g_strdelimit(server, "?", '\0'), '@');
        if (!at || strpbrk(server, "@/") == at)
            return true;
    }
    return fail(error, ERR_USAGE,
                "The database URL must look like postgresql://USER:PASSWORD@HOST/NAME, with "
                "special characters percent-encoded");
}

static void *session_connect(const char *url, GError **error)
{
    /*
     * The URL overrides what comes before it, and cannot override what comes after. A host that
     * has vanished is noticed in 15 seconds, and a standby is no more use than none.
     */
    const char *keys[] = { "connect_timeout",  "keepalives_idle",      "keepalives_interval",
                           "tcp_user_timeout", "target_session_attrs", "application_name",
                           "dbname",           "client_encoding",      NULL };
    const char *values[] = { "5", "5", "5", "15000", "read-write", "kochab", url, "UTF8", NULL };
    if (!check_url(url, error))
        return NULL;

    Session *session = g_new0(Session, 1);
    session->prepared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    session->conn = PQconnectdbParams(keys, values, true);

    g_autoptr(PGresult) settings =
        PQstatus(session->conn) == CONNECTION_OK ? PQexec(session->conn, session_settings) : NULL;
    if (PQresultStatus(settings) != PGRES_TUPLES_OK || PQsetnonblocking(session->conn, 1) != 0 ||
        !PQenterPipelineMode(session->conn)) {
        fail_connection(session, ERR_UNAVAILABLE, error);
        g_clear_pointer(&session, session_disconnect);
    }
    return session;
}

static bool session_is_alive(void *data)
{
    Session *session = data;
    struct pollfd socket = { .fd = PQsocket(session->conn), .events = POLLIN };

    /* A server speaks to an idle session only to end it. */
    return poll(&socket, 1, 0) == 0;
}

/*
 * A pipeline runs on to its COMMIT unless a statement raises an error, so a guard or an
 * expectation that meets no row is made to divide by zero.
 */
static char *statement_text(const Statement *statement)
{
    if (statement->kind == STATEMENT_EXPECT)
        return g_strdup_printf("SELECT 1 / count(*) FROM (%s) found", statement->sql);
    if (statement->kind != STATEMENT_GUARD)
        return g_strdup(statement->sql);
    return g_strdup_printf("WITH changed AS (%s RETURNING 1) SELECT 1 / count(*) FROM changed",
                           statement->sql);
}

/* One message to the server, which will give one result. */
typedef struct {
    const Statement *statement;
    char *prepares; /* the text that it prepares; NULL if it executes */
} Message;

static void message_clear(void *message)
{
    g_free(((Message *)message)->prepares);
}

static const char *send_prepare(Session *session, const Statement *statement, GArray *sent)
{
    g_autofree char *text = statement_text(statement);
    const char *known = g_hash_table_lookup(session->prepared, text);
    if (known)
        return known;

    g_autofree Oid *types = g_new(Oid, statement->param_count);
    for (int i = 0; i < statement->param_count; i++)
        types[i] = statement->params[i].type == DB_TYPE_INT ? INT8_OID : TEXT_OID;

    char *name = g_strdup_printf("s%u", session->names_used++);
    g_hash_table_insert(session->prepared, g_strdup(text), name);
    if (!PQsendPrepare(session->conn, name, text, statement->param_count, types))
        return NULL;

    Message message = { statement, g_steal_pointer(&text) };
    g_array_append_val(sent, message);
    return name;
}

static bool send_statement(Session *session, const Statement *statement, GArray *sent)
{
    const char *name = send_prepare(session, statement, sent);
    if (!name)
        return false;

    int count = statement->param_count;
    g_autofree const char **values = g_new0(const char *, count);
    g_autofree struct {
        char text[24];
    } *digits = g_malloc_n(count, sizeof *digits);
    for (int i = 0; i < count; i++) {
        const DbParam *param = &statement->params[i];

        values[i] = param->text;
        if (param->type == DB_TYPE_INT && !param->null) {
            snprintf(digits[i].text, sizeof digits[i].text, "%" PRId64, param->integer);
            values[i] = digits[i].text;
        }
    }

    Message message = { statement, NULL };
    g_array_append_val(sent, message);
    return PQsendQueryPrepared(session->conn, name, count, values, NULL, NULL, 0);
}

/* Moves bytes both ways until a result can be taken without blocking. */
static bool await_result(Session *session)
{
    for (;;) {
        int unsent = PQflush(session->conn);
        if (unsent < 0)
            return false;
        if (!PQisBusy(session->conn))
            return true;

        struct pollfd socket = { PQsocket(session->conn), unsent ? POLLIN | POLLOUT : POLLIN };
        int64_t left_ms = (session->deadline - g_get_monotonic_time()) / 1000;
        if (left_ms <= 0 || (poll(&socket, 1, (int)left_ms) < 0 && errno != EINTR) ||
            !PQconsumeInput(session->conn))
            return false;
    }
}

/* NULL if the connection is lost or the deadline passes. */
static PGresult *next_result(Session *session)
{
    if (!await_result(session))
        return NULL;

    g_autoptr(PGresult) result = PQgetResult(session->conn);
    if (result && PQresultStatus(result) != PGRES_PIPELINE_SYNC) {
        /* libpq ends each statement's results with a NULL. */
        if (!await_result(session))
            return NULL;
        PQclear(PQgetResult(session->conn));
    }
    return PQstatus(session->conn) == CONNECTION_OK ? g_steal_pointer(&result) : NULL;
}

static DbRows *copy_rows(const PGresult *result)
{
    DbRows *rows = db_rows_new((size_t)PQnfields(result));

    for (int row = 0; row < PQntuples(result); row++)
        for (int column = 0; column < PQnfields(result); column++)
            db_rows_add(rows,
                        PQgetisnull(result, row, column) ? NULL : PQgetvalue(result, row, column));
    return rows;
}

/* `unsure` is the code to give unless the server itself says that it stopped before the COMMIT. */
static void describe_failure(const Statement *statement, const PGresult *result, ErrorCode unsure,
                             GError **error)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    /* Only the primary message: the detail quotes rows, which may hold keys. */
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    if ((statement->kind == STATEMENT_GUARD || statement->kind == STATEMENT_EXPECT) &&
        g_strcmp0(state, DIVISION_BY_ZERO) == 0)
        fail_guard(statement, error);
    else
        fail(error, state && statement->kind != STATEMENT_COMMIT ? ERR_DATABASE : unsure,
             "PostgreSQL: %s", message ? message : PQresultErrorMessage(result));
}

/* Reads every result, even after a failure, so that the session is left ready. */
static bool read_results(Session *session, const GArray *sent, ErrorCode unsure, GError **error)
{
    g_autoptr(GError) failure = NULL;

    for (guint i = 0; i < sent->len && !session->broken; i++) {
        const Message *message = &g_array_index(sent, Message, i);
        g_autoptr(PGresult) result = next_result(session);
        ExecStatusType status = PQresultStatus(result);

        if (!result) {
            fail_connection(session, unsure, failure ? NULL : &failure);
        } else if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
            describe_failure(message->statement, result, unsure, failure ? NULL : &failure);
            if (message->prepares)
                g_hash_table_remove(session->prepared, message->prepares);
        } else if (!message->prepares && message->statement->rows) {
            *message->statement->rows = copy_rows(result);
        }
    }

    g_autoptr(PGresult) end = session->broken ? NULL : next_result(session);
    session->broken = PQresultStatus(end) != PGRES_PIPELINE_SYNC;
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool session_run(void *data, const Statement *batch, size_t count, GError **error)
{
    Session *session = data;
    ErrorCode unsure =
        batch[count - 1].kind == STATEMENT_COMMIT ? ERR_OUTCOME_UNKNOWN : ERR_DATABASE;
    if (session->broken)
        return fail(error, ERR_DATABASE, "PostgreSQL: the connection was lost");

    g_autoptr(GArray) sent = g_array_new(false, false, sizeof(Message));
    g_array_set_clear_func(sent, message_clear);
    session->deadline = g_get_monotonic_time() + DB_TIMEOUT_MS * 1000;

    bool sending = true;
    for (size_t i = 0; i < count && sending; i++)
        sending = send_statement(session, &batch[i], sent);
    if (!sending || !PQpipelineSync(session->conn))
        return fail_connection(session, unsure, error);
    return read_results(session, sent, unsure, error);
}

/* The cursor has a name of its own, since a prepared FETCH keeps the columns that it first saw. */
static bool session_scan(void *data, const char *sql, DbVisitor *visit, void *context,
                         GError **error)
{
    Session *session = data;
    unsigned name = session->names_used++;
    g_autofree char *declare = g_strdup_printf("DECLARE c%u NO SCROLL CURSOR FOR %s", name, sql);
    g_autofree char *fetch = g_strdup_printf("FETCH %d FROM c%u", SCAN_ROWS, name);

    for (bool going = session_run(session, &(Statement){ .sql = declare }, 1, error); going;) {
        g_autoptr(DbRows) rows = NULL;

        going = session_run(session, &(Statement){ .sql = fetch, .rows = &rows }, 1, error) &&
                visit(rows, context, error);
        if (going && db_row_count(rows) < SCAN_ROWS)
            return true;
    }
    return false;
}

/* Hosted databases do this when their disk fills. libpq looks only as it connects. */
static bool has_turned_read_only(const Session *session)
{
    return g_strcmp0(PQparameterStatus(session->conn, "default_transaction_read_only"), "on") == 0;
}

static bool session_roll_back(void *data)
{
    Session *session = data;

    if (!session->broken && PQtransactionStatus(session->conn) != PQTRANS_IDLE &&
        !session_run(session, &(Statement){ .sql = "ROLLBACK" }, 1, NULL))
        return false;
    return !session->broken && !has_turned_read_only(session);
}

/* A name that the encoding lacks would fail its lookup, and all that share the round trip. */
static const char refuse_narrow_encoding[] =
    "DO $$ BEGIN IF getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII') THEN RAISE 'this database"
    " has encoding %, which cannot hold every name. Make one with ENCODING UTF8',"
    " getdatabaseencoding(); END IF; END $$";

/* Whoever points Kochab at Polaris's database expects their catalogs, not an empty server. */
static const char refuse_polaris_database[] =
    "DO $$ BEGIN IF to_regnamespace('kochab') IS NULL AND EXISTS (SELECT FROM pg_tables"
    " WHERE tablename IN ('entities', 'grant_records') GROUP BY schemaname HAVING count(*) = 2)"
    " THEN RAISE 'this database holds the tables of Polaris, which Kochab does not read. Start on"
    " another database, or run CREATE SCHEMA kochab in this one; then copy from the running Polaris"
    " with \"kochab import\"'; END IF; END $$";

/* IF NOT EXISTS would need the right to create schemas even where there is one. */
static const char create_schema[] =
    "DO $$ BEGIN IF to_regnamespace('kochab') IS NULL THEN CREATE SCHEMA kochab; END IF; END $$";

const Driver postgres_driver = {
    .begin = "BEGIN ISOLATION LEVEL READ COMMITTED",
    .lock_structure = "SELECT pg_advisory_xact_lock(118126153326946)", /* "kochab" in ASCII */
    .prepare_schema =
        (const char *const[]){
            refuse_narrow_encoding,
            refuse_polaris_database,
            create_schema,
            "CREATE DOMAIN bytewise_text AS text COLLATE \"C\"",
            NULL,
        },
    .find_schema =
        "SELECT 1 FROM pg_tables WHERE schemaname = 'kochab' AND tablename = 'schema_version'",
    .serial_key = "BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY",
    .list_writers = "SELECT virtualtransaction FROM pg_locks WHERE mode = 'RowExclusiveLock'"
                    " AND relation = to_regclass($1) AND database ="
                    " (SELECT oid FROM pg_database WHERE datname = current_database())",
    .resume_serial = "SELECT setval(pg_get_serial_sequence($1, 'id'), $2)",
    .begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    .list_columns =
        "SELECT attname, (atttypid = 'bigint'::regtype)::int, (attidentity <> '')::int"
        " FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped"
        " ORDER BY attnum",
    .list_damage = "SELECT 'index ' || indexrelid::regclass || ' is invalid' FROM pg_index"
                   " JOIN pg_class c ON c.oid = indrelid"
                   " WHERE NOT indisvalid AND c.relnamespace = 'kochab'::regnamespace",
    .connect = session_connect,
    .disconnect = session_disconnect,
    .is_alive = session_is_alive,
    .run = session_run,
    .scan = session_scan,
    .roll_back = session_roll_back,
};
