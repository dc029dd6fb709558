/* One listening socket, served by libmicrohttpd with a thread for each connection. */
#pragma once

#include "server/connections.h"
#include "server/tls.h"

typedef struct Listener Listener;

/*
 * `address` is HOST:PORT or [IPV6]:PORT, and port 0 takes any free one. `options` are added to
 * the common ones, and end in MHD_OPTION_END. With `tls`, it speaks only HTTPS. The handler
 * must tell server/connections.h how far each request is.
 */
Listener *listener_start(const char *address, const Tls *tls, const ConnectionLimits *limits,
                         MHD_AccessHandlerCallback handler, void *context,
                         const struct MHD_OptionItem *options, GError **error);

/* http://HOST:PORT or https://HOST:PORT, as a client on this machine reaches it. */
const char *listener_url(const Listener *listener);

Connections *listener_connections(const Listener *listener);

/* Refuses new connections, and goes on serving the open ones. */
void listener_close_door(Listener *listener);

/* Cuts the open connections, and waits for their threads. */
void listener_stop(Listener *listener);
