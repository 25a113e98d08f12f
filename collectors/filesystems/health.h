// Whether an error has stopped a filesystem.
#pragma once

#include "collectors/reading/mounts.h"
#include "tables/filesystem.h"

// It starts zeroed.
typedef struct Health {
    char *device; // the kernel's name for it; NULL without one
    char *errors_path;
    bool has_changed; // without notice from the mount list, which has to be read again

    // What the mount list says.
    bool is_listed_read_only;
    bool is_listed_as_shut_down;
    bool is_listed_as_stopped;
    bool is_read_only_unasked; // the filesystem is, though this mount of it is not
    bool has_read_only_mount;

    bool has_erred_to_a_stop;
    bool refuses_access;
} Health;

void health_free(Health *health);
// Whenever the mount list has been read.
void health_take_mount(Health *health, KernelFiles *files, const Mount *mount,
                       bool has_read_only_mount);
// Updates the kept row's count of errors.
void health_count_errors(Health *health, const Collection *collection, Row **row);
// Updates its failure, and whether it can be written to.
void health_judge(const Health *health, const Collection *collection, Row **row);
