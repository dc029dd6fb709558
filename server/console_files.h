/* The files of console/, which scripts/embed-files turns into C at build time. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* below console/ */
    const char *etag;
    const unsigned char *data;
    size_t size;
} ConsoleFile;

/* Ends in a row with no path. */
extern const ConsoleFile console_files[];
