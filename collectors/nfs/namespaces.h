// The mount namespaces that have NFS filesystems which usetop's own lacks.
#pragma once

#include "collectors/probes/proc.h"
#include "collectors/reading/mounts.h"
#include "collectors/reading/pace.h"

// It starts zeroed. It holds no descriptor, which would keep a dead namespace alive.
typedef struct NfsNamespaces {
    PidList pids;  // a process in each
    bool has_gaps; // some processes are forbidden
    Pace pace;
} NfsNamespaces;

void nfs_namespaces_free(NfsNamespaces *namespaces);
// Looks through all processes anew, if that is due.
void nfs_namespaces_refresh(NfsNamespaces *namespaces, Collection *collection, const Mounts *own);
