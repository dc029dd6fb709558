/* The log: one line per event on standard error. Pass it no secret. */
#pragma once

#include <glib.h>

/* Control characters in the message are escaped, so a user's text cannot forge a line. */
void log_line(const char *level, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define log_info(...) log_line("INFO", __VA_ARGS__)
#define log_warning(...) log_line("WARN", __VA_ARGS__)
#define log_error(...) log_line("ERROR", __VA_ARGS__)

/* A copy of `text` that is safe on a terminal: valid UTF-8, control characters escaped. */
char *printable(const char *text);
