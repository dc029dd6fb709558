/*
 * The REST specification's scan planning. Each operation needs the right to read the table's data,
 * and gives the body of its answer.
 */
#pragma once

#include "catalog/call.h"
#include "catalog/name.h"

/* The clients whose flaws a plan must allow for. */
typedef enum {
    CLIENT_OTHER,
    CLIENT_JAVA,      /* does not say that it is rewriting files, and drops rows by the residual */
    CLIENT_PYICEBERG, /* refuses a null in a partition, which the specification forgets */
} PlanClient;

/* Always completed, with the first page of tasks, and with keys if the call asks for them. */
json_t *plan_submit(Call *call, const Identifier *id, const json_t *request, PlanClient client,
                    GError **error);

/* The same answer again. */
json_t *plan_fetch(Call *call, const Identifier *id, const char *plan_id, PlanClient client,
                   GError **error);

/* A later page, for a FetchScanTasksRequest. */
json_t *plan_fetch_tasks(Call *call, const Identifier *id, const json_t *request, PlanClient client,
                         GError **error);

/* Only checks the id, since a plan holds nothing. */
bool plan_cancel(Call *call, const Identifier *id, const char *plan_id, GError **error);
