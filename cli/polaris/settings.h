/* Lets `kochab serve` start in an environment that was written for Polaris. */
#pragma once

#include "cli/flags.h"
#include "cli/polaris/persistence.h"

/*
 * Sets serve's flags from Polaris's settings. Call it after flags_parse(), once both addresses
 * have values, and before any thread starts. Fails with ERR_USAGE for a setting that contradicts a
 * flag, or that decides where state is kept or who gets in and is not honoured. Any other that has
 * no effect is logged.
 */
bool polaris_settings_apply(const Usage *usage, PolarisPersistence *persistence, GError **error);
