/* Reading JSON that someone else wrote, with errors that name the member, and writing it. */
#pragma once

#include <jansson.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Parsed values nest no deeper than this, so code may recurse over them. */
#define JSON_MAX_DEPTH 200

/* Parses an object or array. Repeated keys, NUL and deep nesting are ERR_BAD_REQUEST. */
json_t *json_parse(const char *text, size_t length, GError **error);
json_t *json_parse_bytes(GBytes *bytes, GError **error);

/* Parses the value, of any type, that `text` starts with. On success `*used` is where it ends. */
json_t *json_parse_prefix(const char *text, size_t length, size_t *used, GError **error);

/* Compact text with members in insertion order. Any value is allowed, not only containers. */
void json_append(GString *out, const json_t *value);
char *json_text(const json_t *value);

/* A string from any bytes: invalid UTF-8 becomes U+FFFD, where json_string() gives NULL. */
json_t *json_string_lossy(const char *text);

typedef enum {
    REQUIRED,
    OPTIONAL, /* an absent or null member succeeds and leaves `*out` as it was */
} Presence;

/*
 * Each reads member `key` of `object` into `*out`, borrowed from the object. A wrong type, a
 * missing REQUIRED member or an `object` that is not one is ERR_BAD_REQUEST.
 */
bool member_string(const json_t *object, const char *key, Presence presence, const char **out,
                   GError **error);
bool member_int64(const json_t *object, const char *key, Presence presence, int64_t *out,
                  GError **error);
bool member_int32(const json_t *object, const char *key, Presence presence, int32_t *out,
                  GError **error);
bool member_bool(const json_t *object, const char *key, Presence presence, bool *out,
                 GError **error);
bool member_object(const json_t *object, const char *key, Presence presence, json_t **out,
                   GError **error);
bool member_array(const json_t *object, const char *key, Presence presence, json_t **out,
                  GError **error);
/* An array whose elements are all strings. */
bool member_strings(const json_t *object, const char *key, Presence presence, json_t **out,
                    GError **error);

/*
 * Reads a map of properties into a new object of strings, empty if an OPTIONAL member is absent.
 * Numbers and booleans become their text, because PyIceberg sends them bare.
 */
json_t *member_properties(const json_t *object, const char *key, Presence presence, GError **error);

/* For JSON that is already validated: the member's value, or NULL or 0 if it has none. */
const char *json_get_string(const json_t *object, const char *key);
int64_t json_get_int(const json_t *object, const char *key);
