/* The token route: client credentials and token exchange, with errors in OAuth's own shape. */
#pragma once

#include "server/route.h"

Handler issue_token;
