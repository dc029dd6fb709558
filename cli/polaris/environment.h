/* Finds the settings in the environment that are meant for Polaris, however they are spelled. */
#pragma once

#include "base/error.h"

typedef struct {
    char *name;  /* as it was spelled, for messages */
    char *value; /* not empty; it may be a secret */
} PolarisSetting;

/*
 * A new tree from each setting's key to its PolarisSetting. A key is the name in upper case, with
 * one underscore between words: `polaris.features."A"` and POLARIS_FEATURES__A_ both have the key
 * POLARIS_FEATURES_A. As in Polaris, a -D option in the JVM's variables wins over a variable, and
 * an empty value is none. Fails with ERR_USAGE if two variables give one setting different values.
 */
GTree *polaris_environment_read(GError **error);

/* NULL if the setting is not given. */
const char *polaris_value(GTree *settings, const char *key);

/* Puts the name of a setting that is given before the error's message. Returns false. */
bool polaris_blame(GTree *settings, const char *key, GError **error);
