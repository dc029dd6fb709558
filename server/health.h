/* The answers of the health listener, which needs no token and so reveals nothing but a state. */
#pragma once

#include "catalog/service.h"
#include "server/reply.h"

/* /q/health/live says that the process runs; /q/health and /q/health/ready, that it can work. */
Reply *health_answer(const Service *service, const char *path, bool stopping);
