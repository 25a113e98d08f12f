// The names in each runtime's files. Nothing else leaves these functions.
#pragma once

#include "collectors/containers/places.h"

#include <limits.h>

// Kubernetes allows 253 bytes.
enum { CONTAINER_NAME_BYTES = 256 };

// Each is empty where it is unknown.
typedef struct ContainerNames {
    char container[CONTAINER_NAME_BYTES];
    char pod[CONTAINER_NAME_BYTES];
    char pod_namespace[CONTAINER_NAME_BYTES];
    char pod_id[CONTAINER_ID_LENGTH + 1]; // only Podman's
} ContainerNames;

// These return whether they found the container's name.
// Docker's config.v2.json.
bool names_from_docker_config(ContainerNames *names, Span json);
// The config.json of an OCI bundle, which containerd, nerdctl and CRI-O annotate.
bool names_from_bundle(ContainerNames *names, Span json);
// The containers.json of Podman's storage.
bool names_from_storage_list(ContainerNames *names, Span json, const char *id);

// The name that conmon was given.
void names_from_conmon(ContainerNames *names, Span name);

// Whether Podman made the bundle for a member of a pod.
bool bundle_is_of_podman_pod(Span json);
// Adds the pod, from Podman's database.
void pod_from_podman_database(ContainerNames *names, Span database, const char *id);
// The folder in which Docker keeps the container of that bundle, among the others.
bool docker_folder_from_bundle(char folder[PATH_MAX], Span json);
