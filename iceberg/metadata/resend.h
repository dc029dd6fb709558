/* Tells a commit that is sent again, after it landed, from a new one. */
#pragma once

#include "iceberg/metadata/metadata.h"

typedef enum {
    RESEND_NO_SNAPSHOTS, /* it adds none, so nothing can be told */
    RESEND_NO,
    RESEND_YES,     /* its snapshots are there, and its refs point at them or have moved on */
    RESEND_UNCLEAR, /* its snapshots are there, but the rest of it may not be */
} Resend;

/* A snapshot is known by its id and its manifest list. `changes` have passed change_check_shape().
 */
Resend changes_resend(const Metadata *current, const json_t *changes);
