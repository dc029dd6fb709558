#include "iceberg/scan/filter_text.h"

#include "iceberg/scan/expression.h"
#include "iceberg/scan/literal.h"
#include "iceberg/scan/transform.h"

#define MAX_QUOTED_CHARACTERS 24

typedef struct {
    const char *at; /* never at a space */
    int depth;
    GError **error;
} Parser;

static void advance(Parser *parser, size_t bytes)
{
    parser->at += bytes;
    parser->at += strspn(parser->at, " \t\r\n");
}

static void *fail_expected(const Parser *parser, const char *what)
{
    if (!*parser->at)
        return fail_null(parser->error, ERR_BAD_REQUEST, "Invalid filter: expected %s at its end",
                         what);

    glong length = MIN(g_utf8_strlen(parser->at, -1), MAX_QUOTED_CHARACTERS);
    g_autofree char *rest = g_utf8_substring(parser->at, 0, length);
    return fail_null(parser->error, ERR_BAD_REQUEST, "Invalid filter: expected %s at: %s", what,
                     rest);
}

static size_t word_length(const char *text)
{
    size_t length = 0;

    while (g_ascii_isalnum(text[length]) || text[length] == '_' || text[length] == '.' ||
           (text[length] & 0x80))
        length++;
    return length;
}

/* Takes a symbol, or a whole word in any case. */
static bool take(Parser *parser, const char *token)
{
    size_t length = strlen(token);
    bool found = g_ascii_strncasecmp(parser->at, token, length) == 0 &&
                 (!g_ascii_isalpha(*token) || word_length(parser->at) == length);

    if (found)
        advance(parser, length);
    return found;
}

/* The quote itself is written twice. */
static json_t *parse_quoted(Parser *parser)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char quote = *parser->at;
    const char *at = parser->at + 1;

    for (; *at != quote || at[1] == quote; at += *at == quote ? 2 : 1) {
        if (!*at)
            return fail_expected(parser, "a closing quote for what starts");
        g_string_append_c(text, *at);
    }
    advance(parser, (size_t)(at + 1 - parser->at));
    return json_string(text->str);
}

static json_t *parse_name(Parser *parser)
{
    const char *start = parser->at;
    size_t length = word_length(start);

    if (*start == '"' || *start == '`')
        return parse_quoted(parser);
    if (length == 0 || g_ascii_isdigit(*start))
        return fail_expected(parser, "a column");
    advance(parser, length);
    return json_stringn(start, length);
}

/*
 * A number stays text. So a decimal keeps all its digits, and `ts > 20260115` is refused where an
 * integer would count microseconds.
 */
static json_t *parse_constant(Parser *parser)
{
    /* The column says what type it is, whatever SQL's `date '2026-01-15'` does. */
    bool typed = take(parser, "date") || take(parser, "time") || take(parser, "timestamp") ||
                 take(parser, "timestamptz");
    if (*parser->at == '\'')
        return parse_quoted(parser);
    if (typed)
        return fail_expected(parser, "a value in single quotes");
    if (take(parser, "true"))
        return json_true();
    if (take(parser, "false"))
        return json_false();

    const char *start = parser->at;
    char *end = NULL;
    g_ascii_strtod(start, &end);
    if (end == start || g_ascii_isalpha(*start) || *end == '-' || word_length(end) > 0)
        return fail_expected(parser, "a number, or a value in single quotes,");
    advance(parser, (size_t)(end - start));
    return json_stringn(start, (size_t)(end - start));
}

/* The inverse of transformed_text(). NULL unless `text` is a year, month or hour of this length. */
static json_t *count_from_1970(const Transform *unit, const char *text, size_t length)
{
    const Type type = { TYPE_TIMESTAMP };
    char whole[] = "1970-01-01T00:00";
    Datum start;

    if (!text || strlen(text) != length)
        return NULL;
    for (size_t i = 0; i < length; i++)
        whole[i] = whole[i] == 'T' && text[i] == '-' ? 'T' : text[i];

    g_autoptr(json_t) time = json_string(whole);
    return literal_read(&type, time, &start) == LITERAL_EXACT
               ? json_integer(transform_apply(unit, &type, &start, NULL).integer)
               : NULL;
}

/* Iceberg counts years, months and hours from 1970. People write them as partitions show them. */
static json_t *parse_value(Parser *parser, const json_t *term)
{
    static const char *const forms[TRANSFORM_UNKNOWN + 1] = {
        [TRANSFORM_YEAR] = "2026",
        [TRANSFORM_MONTH] = "2026-01",
        [TRANSFORM_HOUR] = "2026-01-15-14",
    };
    const Parser start = *parser;
    Transform unit;

    transform_parse(json_get_string(term, "transform") ?: "identity", &unit, NULL);
    g_autoptr(json_t) value = parse_constant(parser);
    if (!value || !forms[unit.id])
        return g_steal_pointer(&value);

    g_autofree char *wanted =
        g_strdup_printf("the %s in the form '%s'", transform_id_name(unit.id), forms[unit.id]);
    return count_from_1970(&unit, json_string_value(value), strlen(forms[unit.id]))
               ?: fail_expected(&start, wanted);
}

/* A column, `day(column)` or `bucket(16, column)`. */
static json_t *parse_term(Parser *parser)
{
    const Parser start = *parser;
    g_autoptr(json_t) name = parse_name(parser);
    if (!name || !take(parser, "("))
        return g_steal_pointer(&name);

    int digits = (int)strspn(parser->at, "0123456789");
    g_autofree char *spelling =
        digits ? g_strdup_printf("%s[%.*s]", json_string_value(name), digits, parser->at)
               : g_strdup(json_string_value(name));
    Transform transform;
    if (!transform_parse(spelling, &transform, NULL) || transform.id == TRANSFORM_UNKNOWN)
        return fail_expected(&start, "year, month, day, hour, bucket(N, ...) or truncate(N, ...)");
    advance(parser, (size_t)digits);
    if (digits && !take(parser, ","))
        return fail_expected(parser, "a comma");

    g_autoptr(json_t) column = parse_name(parser);
    if (!column)
        return NULL;
    if (!take(parser, ")"))
        return fail_expected(parser, "a closing parenthesis");
    return json_pack("{ss ss sO}", "type", "transform", "transform", spelling, "term", column);
}

/* These two take over their last arguments, and pass a NULL through. */
static json_t *comparison(Op op, json_t *term, json_t *value)
{
    return json_pack("{ss sO so}", "type", op_name(op), "term", term,
                     op == OP_IN ? "values" : "value", value);
}

static json_t *negation(json_t *child)
{
    return json_pack("{ss so}", "type", "not", "child", child);
}

static json_t *join(Op op, json_t *left, json_t *right)
{
    return json_pack("{ss sO sO}", "type", op_name(op), "left", left, "right", right);
}

static json_t *parse_list(Parser *parser, const json_t *term)
{
    g_autoptr(json_t) values = json_array();

    if (!take(parser, "("))
        return fail_expected(parser, "a list in parentheses");
    do {
        if (json_array_append_new(values, parse_value(parser, term)) != 0)
            return NULL;
    } while (take(parser, ","));
    if (!take(parser, ")"))
        return fail_expected(parser, "a comma or a closing parenthesis");
    return g_steal_pointer(&values);
}

/* Only a prefix can be pruned by. An underscore stands for itself. */
static json_t *parse_like(Parser *parser, json_t *term)
{
    const Parser start = *parser;
    g_autoptr(json_t) pattern = parse_constant(parser);
    if (!pattern)
        return NULL;

    const char *text = json_string_value(pattern) ?: "";
    const char *percent = strchr(text, '%');
    if (!percent || percent[1])
        return fail_expected(&start, "a pattern of the form 'prefix%'");
    return comparison(OP_STARTS_WITH, term, json_stringn(text, (size_t)(percent - text)));
}

static json_t *parse_between(Parser *parser, json_t *term)
{
    g_autoptr(json_t) low = comparison(OP_GT_EQ, term, parse_value(parser, term));
    if (!low)
        return NULL;
    if (!take(parser, "and"))
        return fail_expected(parser, "AND");

    g_autoptr(json_t) high = comparison(OP_LT_EQ, term, parse_value(parser, term));
    return join(OP_AND, low, high);
}

static json_t *parse_is(Parser *parser, json_t *term)
{
    bool negated = take(parser, "not");
    Op op = take(parser, "null") ? OP_IS_NULL : take(parser, "nan") ? OP_IS_NAN : OP_COUNT;

    if (op == OP_COUNT)
        return fail_expected(parser, "NULL or NAN");
    return json_pack("{ss sO}", "type", op_name(op ^ negated), "term", term);
}

static json_t *parse_worded(Parser *parser, json_t *term)
{
    if (take(parser, "in"))
        return comparison(OP_IN, term, parse_list(parser, term));
    if (take(parser, "like"))
        return parse_like(parser, term);
    if (take(parser, "between"))
        return parse_between(parser, term);
    return fail_expected(parser, "a comparison, IN, LIKE, BETWEEN or IS");
}

static json_t *parse_predicate(Parser *parser)
{
    static const struct {
        const char *symbol;
        Op op;
    } symbols[] = { { "<=", OP_LT_EQ },  { ">=", OP_GT_EQ }, { "<>", OP_NOT_EQ },
                    { "!=", OP_NOT_EQ }, { "==", OP_EQ },    { "=", OP_EQ },
                    { "<", OP_LT },      { ">", OP_GT } };
    g_autoptr(json_t) term = parse_term(parser);
    if (!term)
        return NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        if (take(parser, symbols[i].symbol))
            return comparison(symbols[i].op, term, parse_value(parser, term));
    if (take(parser, "is"))
        return parse_is(parser, term);
    return take(parser, "not") ? negation(parse_worded(parser, term)) : parse_worded(parser, term);
}

static json_t *parse_joined(Parser *parser, Op op);

static json_t *parse_factor(Parser *parser)
{
    if (take(parser, "true"))
        return json_true();
    if (take(parser, "false"))
        return json_false();

    bool negated = take(parser, "not");
    if (!negated && !take(parser, "("))
        return parse_predicate(parser);
    if (++parser->depth > FILTER_TEXT_MAX_DEPTH)
        return fail_null(parser->error, ERR_BAD_REQUEST,
                         "Invalid filter: it nests deeper than %d levels", FILTER_TEXT_MAX_DEPTH);

    g_autoptr(json_t) inner =
        negated ? negation(parse_factor(parser)) : parse_joined(parser, OP_OR);
    parser->depth--;
    if (inner && !negated && !take(parser, ")"))
        return fail_expected(parser, "a closing parenthesis");
    return g_steal_pointer(&inner);
}

/* A balanced tree, so that a long chain does not nest deeply. */
static json_t *join_range(Op op, const json_t *parts, size_t first, size_t count)
{
    if (count == 1)
        return json_incref(json_array_get(parts, first));

    g_autoptr(json_t) left = join_range(op, parts, first, count / 2);
    g_autoptr(json_t) right = join_range(op, parts, first + count / 2, count - count / 2);
    return join(op, left, right);
}

static json_t *parse_joined(Parser *parser, Op op)
{
    g_autoptr(json_t) parts = json_array();

    do {
        json_t *part = op == OP_OR ? parse_joined(parser, OP_AND) : parse_factor(parser);
        if (json_array_append_new(parts, part) != 0)
            return NULL;
    } while (take(parser, op_name(op)));
    return join_range(op, parts, 0, json_array_size(parts));
}

json_t *filter_text_parse(const char *text, GError **error)
{
    Parser parser = { text, .error = error };

    if (strlen(text) > FILTER_TEXT_MAX_BYTES)
        return fail_null(error, ERR_BAD_REQUEST, "Invalid filter: it is longer than %d bytes",
                         FILTER_TEXT_MAX_BYTES);
    advance(&parser, 0);
    g_autoptr(json_t) filter = *parser.at ? parse_joined(&parser, OP_OR) : json_true();
    if (filter && *parser.at)
        return fail_expected(&parser, "AND, OR or the end");
    return g_steal_pointer(&filter);
}
