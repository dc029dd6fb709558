/* The verbs of `kochab table`. Each gets its own arguments, with its name first. */
#pragma once

#include "cli/command.h"

bool table_history(int argc, char **argv, GError **error);
