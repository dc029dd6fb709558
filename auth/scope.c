#include "auth/scope.h"

#define ROLE_PREFIX "PRINCIPAL_ROLE:"
#define MAX_SCOPE_BYTES 4096

bool scope_parse(const char *text, Scope *scope, GError **error)
{
    if (text && strlen(text) > MAX_SCOPE_BYTES)
        return fail(error, ERR_BAD_REQUEST, "The scope is longer than %d bytes", MAX_SCOPE_BYTES);

    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
    g_autoptr(GStrvBuilder) named = g_strv_builder_new();
    bool all = false;
    for (char **word = words; *word; word++) {
        if (g_str_equal(*word, ROLE_PREFIX "ALL"))
            all = true;
        else if (g_str_has_prefix(*word, ROLE_PREFIX) && (*word)[strlen(ROLE_PREFIX)])
            g_strv_builder_add(named, *word + strlen(ROLE_PREFIX));
        else if (**word && !g_str_equal(*word, "catalog") && !g_str_equal(*word, "sign"))
            return fail(error, ERR_BAD_REQUEST,
                        "The scope must be " ROLE_PREFIX "ALL or a list of " ROLE_PREFIX "<name>");
    }

    g_auto(GStrv) roles = g_strv_builder_end(named);
    scope->all_roles = all || !*roles;
    scope->roles = scope->all_roles ? NULL : g_steal_pointer(&roles);
    return true;
}

void scope_clear(Scope *scope)
{
    g_clear_pointer(&scope->roles, g_strfreev);
}

char *scope_text(const Scope *scope)
{
    g_autofree char *roles =
        scope->all_roles ? g_strdup("ALL") : g_strjoinv(" " ROLE_PREFIX, scope->roles);

    return g_strconcat(ROLE_PREFIX, roles, NULL);
}

bool scope_has_role(const Scope *scope, const char *role)
{
    return scope->all_roles || g_strv_contains((const char *const *)scope->roles, role);
}

bool scope_contains(const Scope *outer, const Scope *inner)
{
    if (inner->all_roles)
        return outer->all_roles;
    for (char **role = inner->roles; *role; role++)
        if (!scope_has_role(outer, *role))
            return false;
    return true;
}
