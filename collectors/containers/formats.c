#include "collectors/containers/formats.h"

#include "collectors/containers/json.h"

#include <stdio.h>

#define COPY_MEMBER(text, object, key) \
    json_copy_string(json_member(object, key), text, sizeof(text))

// As the kubelet calls the container that holds a pod's namespaces.
static const char sandbox_name[] = "POD";

typedef struct KubernetesKeys {
    const char *container;
    const char *pod;
    const char *pod_namespace;
} KubernetesKeys;

static const KubernetesKeys kubernetes_keys[] = {
    {"io.kubernetes.cri.container-name", "io.kubernetes.cri.sandbox-name",
     "io.kubernetes.cri.sandbox-namespace"},
    {"io.kubernetes.container.name", "io.kubernetes.pod.name", "io.kubernetes.pod.namespace"},
};

static bool names_from_labels(ContainerNames *names, Span labels)
{
    for (size_t index = 0; index < LENGTH_OF(kubernetes_keys); index++) {
        const KubernetesKeys *keys = &kubernetes_keys[index];
        const bool has_pod = COPY_MEMBER(names->pod, labels, keys->pod);
        if (COPY_MEMBER(names->container, labels, keys->container) || has_pod) {
            COPY_MEMBER(names->pod_namespace, labels, keys->pod_namespace);
            if (names->container[0] == '\0') {
                memcpy(names->container, sandbox_name, sizeof sandbox_name);
            }
            return true;
        }
    }
    return false;
}

bool names_from_docker_config(ContainerNames *names, Span json)
{
    // An image can carry such labels too, but only the kubelet's containers are named so.
    const bool is_named = COPY_MEMBER(names->container, json, "Name");
    if (names->container[0] == '/') {
        memmove(names->container, names->container + 1, sizeof names->container - 1);
    }
    ContainerNames labelled = {};
    if (span_starts_with(span_of(names->container), "k8s_") &&
        names_from_labels(&labelled, json_member(json_member(json, "Config"), "Labels"))) {
        *names = labelled;
    }
    return is_named && names->container[0] != '\0';
}

bool names_from_bundle(ContainerNames *names, Span json)
{
    const Span annotations = json_member(json, "annotations");
    return names_from_labels(names, annotations) ||
           COPY_MEMBER(names->container, annotations, "nerdctl/name");
}

bool names_from_storage_list(ContainerNames *names, Span json, const char *id)
{
    for (Span item; json_take_item(&json, &item);) {
        char listed[CONTAINER_ID_LENGTH + 1];
        if (COPY_MEMBER(listed, item, "id") && strcmp(listed, id) == 0) {
            Span all = json_member(item, "names");
            return json_take_item(&all, &item) &&
                   json_copy_string(item, names->container, sizeof names->container);
        }
    }
    return false;
}

static bool take_name(Span *rest, char name[CONTAINER_NAME_BYTES])
{
    Span word;
    return span_take_until(rest, '_', &word) && span_copy(word, name, CONTAINER_NAME_BYTES);
}

// CRI-O's is "k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT".
void names_from_conmon(ContainerNames *names, Span name)
{
    Span rest = name;
    ContainerNames parts = {};
    if (span_take_prefix(&rest, "k8s_") && take_name(&rest, parts.container) &&
        take_name(&rest, parts.pod) && take_name(&rest, parts.pod_namespace)) {
        *names = parts;
    } else {
        span_copy(name, names->container, sizeof names->container);
    }
}

bool bundle_is_of_podman_pod(Span json)
{
    const Span annotations = json_member(json, "annotations");
    return json_member(annotations, "io.kubernetes.cri-o.SandboxID").length > 0 ||
           span_equals(json_member(annotations, "io.kubernetes.cri-o.ContainerType"),
                       "\"sandbox\"");
}

// BoltDB and SQLite both store Podman's objects as JSON, in which "name" and "pod" follow "id".
static bool copy_member_after_id(Span database, const char *id, const char *key, char *text,
                                 size_t capacity)
{
    char object[3 * CONTAINER_NAME_BYTES] = "{";
    const size_t start_length =
        (size_t)snprintf(object + 1, sizeof object - 1, "\"id\":\"%.64s\",\"name\":", id);
    const char *start = memmem(database.bytes, database.length, object + 1, start_length);
    if (start == NULL) {
        return false;
    }
    const size_t left = database.length - (size_t)(start - database.bytes);
    const size_t length = left < sizeof object - 1 ? left : sizeof object - 1;
    memcpy(object + 1, start, length);
    const bool is_found =
        json_copy_string(json_member((Span){object, length + 1}, key), text, capacity);
    explicit_bzero(object, sizeof object);
    return is_found;
}

void pod_from_podman_database(ContainerNames *names, Span database, const char *id)
{
    if (copy_member_after_id(database, id, "pod", names->pod_id, sizeof names->pod_id)) {
        copy_member_after_id(database, names->pod_id, "name", names->pod, sizeof names->pod);
    }
}

// Docker mounts "FOLDER/ID/hostname" into it, where the id can be that of another container.
bool docker_folder_from_bundle(char folder[PATH_MAX], Span json)
{
    static const char containers[] = "/containers";
    Span mounts = json_member(json, "mounts");
    for (Span mount; json_take_item(&mounts, &mount);) {
        if (!json_copy_string(json_member(mount, "source"), folder, PATH_MAX)) {
            continue;
        }
        const char *file = strrchr(folder, '/');
        if (file != NULL && file - folder > CONTAINER_ID_LENGTH) {
            folder[file - folder - CONTAINER_ID_LENGTH - 1] = '\0';
            if (span_ends_with(span_of(folder), containers)) {
                return true;
            }
        }
    }
    return false;
}
