/* What the dispatcher shares with the Iceberg routes, whose table is in route.h. */
#pragma once

#include "catalog/table_state.h"
#include "server/route.h"

/* The answer that carries a state. Takes over `state`; a NULL one gives NULL. */
Reply *reply_state(TableState *state);
