/* Counts and times requests by route. No label holds a client's text. */
#pragma once

#include "server/route.h"

typedef struct RouteMetrics RouteMetrics;

RouteMetrics *route_metrics_new(void);
void route_metrics_free(RouteMetrics *metrics);

/* Takes no lock. Requests with no `route` are counted together. */
void route_metrics_add(RouteMetrics *metrics, const Route *route, unsigned status, int64_t us);

void route_metrics_print(const RouteMetrics *metrics, GString *out);
