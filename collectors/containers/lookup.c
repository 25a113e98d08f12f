#include "collectors/containers/lookup.h"

#include "collectors/containers/json.h"
#include "collectors/containers/supervisors.h"

typedef struct NameSearch {
    ContainerLookup *lookup;
    KernelFiles *machine;
    StateFiles files;
} NameSearch;

static void note_source(const NameSearch *search)
{
    memcpy(search->lookup->source, search->files.path, PATH_MAX);
    search->lookup->source_stamp = search->files.stamp;
}

static bool cut_last_part(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash != NULL) {
        *slash = '\0';
    }
    return slash != NULL;
}

// Each of these takes the folder that has a folder for each container.
static bool from_docker(NameSearch *search, const char *folder)
{
    Span json;
    if (!state_read(&search->files, &json, "%s/%s/config.v2.json", folder, search->lookup->id) ||
        !names_from_docker_config(&search->lookup->names, json)) {
        return false;
    }
    note_source(search);
    return true;
}

static bool from_containerd(NameSearch *search, const char *folder)
{
    Span json;
    char docker_folder[PATH_MAX];
    return state_read(&search->files, &json, "%s/%s/config.json", folder, search->lookup->id) &&
           (names_from_bundle(&search->lookup->names, json) ||
            (docker_folder_from_bundle(docker_folder, json) && from_docker(search, docker_folder)));
}

static void add_podman_pod(NameSearch *search, const char *folder)
{
    static const char *const databases[] = {"db.sql", "libpod/bolt_state.db"};
    ContainerLookup *lookup = search->lookup;
    for (size_t index = 0; lookup->names.pod[0] == '\0' && index < LENGTH_OF(databases); index++) {
        Span database;
        if (state_read(&search->files, &database, "%s/../%s", folder, databases[index])) {
            pod_from_podman_database(&lookup->names, database, lookup->id);
        }
    }
}

// CRI-O shares this layout with Podman.
static bool from_storage(NameSearch *search, const char *folder)
{
    static const char *const lists[] = {"containers.json", "volatile-containers.json"};
    ContainerLookup *lookup = search->lookup;
    Span json = span_of("");
    ContainerNames annotated = {};
    if (state_read(&search->files, &json, "%s/%s/userdata/config.json", folder, lookup->id) &&
        lookup->runtime != CONTAINER_RUNTIME_PODMAN && names_from_bundle(&annotated, json)) {
        lookup->names = annotated;
        return true;
    }
    const bool is_in_pod = bundle_is_of_podman_pod(json);
    for (size_t index = 0; index < LENGTH_OF(lists); index++) {
        if (state_read(&search->files, &json, "%s/%s", folder, lists[index]) &&
            names_from_storage_list(&lookup->names, json, lookup->id)) {
            note_source(search);
            if (is_in_pod) {
                add_podman_pod(search, folder);
            }
            return true;
        }
    }
    return false;
}

// Its arguments serve those who may not read the files, but miss a renaming.
static bool from_conmon(NameSearch *search)
{
    ContainerLookup *lookup = search->lookup;
    Span command;
    if (!kernel_read(search->machine, &command, "proc/%d/cmdline", lookup->member) ||
        !span_equals(supervisor_option(command, '\0', "-c"), lookup->id)) {
        return false;
    }
    char folder[PATH_MAX];
    span_copy(supervisor_option(command, '\0', "-b"), folder, sizeof folder);
    char *own_part = strstr(folder, lookup->id);
    if (own_part != NULL) {
        *own_part = '\0';
        if (cut_last_part(folder) && from_storage(search, folder)) {
            return true;
        }
    }
    names_from_conmon(&lookup->names, supervisor_option(command, '\0', "-n"));
    return lookup->source[0] == '\0' && lookup->names.container[0] != '\0';
}

// It works in the bundle of its container, or of that container's pod.
static bool from_shim(NameSearch *search)
{
    Span bundle;
    char folder[PATH_MAX];
    if (!kernel_read_link(search->machine, &bundle, "proc/%d/cwd", search->lookup->member)) {
        return false;
    }
    span_copy(bundle, folder, sizeof folder);
    return cut_last_part(folder) && from_containerd(search, folder);
}

static bool from_supervisor(NameSearch *search)
{
    ContainerLookup *lookup = search->lookup;
    ContainerRuntime runtime = CONTAINER_RUNTIME_UNSAID;
    lookup->member = find_supervisor(search->machine, lookup->member, &runtime);
    if (lookup->member == 0) {
        return false;
    }
    const bool has_root = kernel_path_exists(search->machine, "proc/%d/root", lookup->member);
    search->files.viewer = has_root ? lookup->member : 0;
    const bool is_found =
        runtime == CONTAINER_RUNTIME_PODMAN ? from_conmon(search) : from_shim(search);
    search->files.viewer = 0;
    return is_found;
}

static bool from_docker_settings(NameSearch *search, const char *path)
{
    static const char containers[] = "/containers";
    Span json;
    char folder[PATH_MAX];
    if (!state_read(&search->files, &json, "%s", path) ||
        !json_copy_string(json_member(json, "data-root"), folder,
                          sizeof folder - sizeof containers)) {
        return false;
    }
    memcpy(folder + strlen(folder), containers, sizeof containers);
    return from_docker(search, folder);
}

#define TASKS "/io.containerd.runtime.v2.task/"

// Where the runtimes keep their files unless they are told otherwise.
static const struct {
    ContainerRuntime runtime;
    bool (*read)(NameSearch *search, const char *path);
    const char *path;
} usual_places[] = {
    {CONTAINER_RUNTIME_CONTAINERD, from_containerd, "/run/containerd" TASKS "k8s.io"},
    {CONTAINER_RUNTIME_CONTAINERD, from_containerd, "/run/containerd" TASKS "default"},
    {CONTAINER_RUNTIME_CONTAINERD, from_containerd, "/run/k3s/containerd" TASKS "k8s.io"},
    {CONTAINER_RUNTIME_CRI_O, from_storage, "/run/containers/storage/overlay-containers"},
    {CONTAINER_RUNTIME_DOCKER, from_docker, "/var/lib/docker/containers"},
    {CONTAINER_RUNTIME_DOCKER, from_docker_settings, "/etc/docker/daemon.json"},
    {CONTAINER_RUNTIME_DOCKER, from_containerd, "/run/containerd" TASKS "moby"},
    {CONTAINER_RUNTIME_PODMAN, from_storage, "/var/lib/containers/storage/overlay-containers"},
    {CONTAINER_RUNTIME_PODMAN, from_storage, "/var/lib/containers/storage/vfs-containers"},
};

static bool from_usual_places(NameSearch *search)
{
    const ContainerRuntime runtime = search->lookup->runtime;
    for (size_t index = 0; index < LENGTH_OF(usual_places); index++) {
        if ((runtime == CONTAINER_RUNTIME_UNSAID || runtime == usual_places[index].runtime) &&
            usual_places[index].read(search, usual_places[index].path)) {
            return true;
        }
    }
    return false;
}

// systemd-machined links each unit to its machine's name, and keeps a file under that name.
static bool from_machined(NameSearch *search)
{
    ContainerLookup *lookup = search->lookup;
    char *name = lookup->names.container;
    Span text;
    if (!kernel_read_link(search->machine, &text, "run/systemd/machines/unit:%s", lookup->id) ||
        strchr(text.bytes, '/') != NULL) {
        return false;
    }
    span_copy(text, name, sizeof lookup->names.container);
    lookup->is_virtual_machine =
        state_read(&search->files, &text, "/run/systemd/machines/%s", name) &&
        span_lists(text, '\n', "CLASS=vm");
    return name[0] != '\0';
}

void container_look_up(ContainerLookup *lookup, KernelFiles *machine)
{
    NameSearch search = {lookup, machine, {.machine_root = kernel_root(machine)}};
    if (lookup->source[0] != '\0' &&
        file_stamp(kernel_root(machine), lookup->source) == lookup->source_stamp) {
        return;
    }
    lookup->is_found = lookup->runtime == CONTAINER_RUNTIME_NSPAWN
                           ? from_machined(&search)
                           : from_supervisor(&search) || from_usual_places(&search);
    state_files_close(&search.files);
}
