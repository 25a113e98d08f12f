#include "collectors/containers/containers.h"

#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "collectors/containers/lookup.h"
#include "collectors/reading/workers.h"

#include <stdlib.h>
#include <sys/param.h>

static const int64_t usual_wait_nanoseconds = 30 * NANOSECONDS_PER_MILLISECOND;
static const int64_t wait_per_lookup_nanoseconds = NANOSECONDS_PER_MILLISECOND;
// A runtime may write its files after it has made the cgroup. The pauses double.
static const int64_t first_pause_nanoseconds = 50 * NANOSECONDS_PER_MILLISECOND;
static const int64_t longest_pause_nanoseconds = 30 * NANOSECONDS_PER_SECOND;
static const int64_t renaming_pause_nanoseconds = 5 * NANOSECONDS_PER_SECOND;
// So often all rows are labelled anew, which shows the containers that are gone.
static const int64_t census_nanoseconds = 60 * NANOSECONDS_PER_SECOND;
enum { CENSUSES_KEPT = 2 };

// A container, or a pod, whose `name` is then the pod's.
typedef struct Container {
    char *id;
    char *name;
    char *pod_id;
    char *pod;
    char *pod_namespace;
    ContainerRuntime runtime;
    bool has_name;
    bool is_pod;
    bool is_virtual_machine;
    uint64_t cgroup_hash; // of a path that ends in its id, but does not look like a container's
    uint64_t seen_at_census;

    int32_t member;
    bool is_member_spent; // no supervisor was found above it
    bool is_asked;
    int64_t due_nanoseconds;
    int64_t pause_nanoseconds; // 0 before the first lookup
    char *source;
    FileStamp source_stamp;
} Container;

struct Containers {
    KeyMap by_id;
    Workers *workers;
    uint64_t revision;
    uint64_t census;
    int64_t next_census_nanoseconds;
    int64_t due_nanoseconds; // the earliest of all
};

typedef struct LookupWork {
    WorkItem work;
    ContainerLookup lookup;
} LookupWork;

Containers *containers_new(void)
{
    Containers *containers = NEW(Containers);
    containers->workers = workers_new();
    return containers;
}

static void free_container(void *item)
{
    Container *container = item;
    free(container->id);
    free(container->name);
    free(container->pod_id);
    free(container->pod);
    free(container->pod_namespace);
    free(container->source);
    free(container);
}

void containers_free(Containers *containers)
{
    workers_free(containers->workers);
    key_map_free(&containers->by_id, free_container);
    free(containers);
}

// An empty text leaves what is known. Returns whether it changed.
static bool update_text(char **kept, const char *text)
{
    if (text[0] == '\0' || (*kept != NULL && strcmp(*kept, text) == 0)) {
        return false;
    }
    free(*kept);
    *kept = copy_string(text);
    return true;
}

static void make_due(Containers *containers, Container *container, int64_t nanoseconds)
{
    container->due_nanoseconds = nanoseconds;
    containers->due_nanoseconds = MIN(containers->due_nanoseconds, nanoseconds);
}

static Container *find_or_add(Containers *containers, ContainerId id)
{
    Container *container =
        key_map_get_or_add(&containers->by_id, (Key){span_hash(id.text)}, sizeof *container);
    if (container->id == NULL) {
        Buffer name = {};
        container_append_plain_name(&name, id);
        container->id = format_string("%.*s", (int)id.text.length, id.text.bytes);
        container->name = copy_string(buffer_string(&name));
        container->runtime = id.runtime;
        container->has_name = id.text.length != CONTAINER_ID_LENGTH;
        make_due(containers, container, id.runtime == CONTAINER_RUNTIME_LXC ? INT64_MAX : 0);
        buffer_free(&name);
    }
    container->seen_at_census = containers->census;
    return container;
}

// Its name comes with that of any of its containers.
static Container *find_or_add_pod(Containers *containers, Span id)
{
    char text[CONTAINER_ID_LENGTH + 1];
    span_copy(id, text, sizeof text);
    for (char *underscore; (underscore = strchr(text, '_')) != NULL;) {
        *underscore = '-';
    }
    Container *pod = find_or_add(containers, (ContainerId){.text = span_of(text)});
    if (!pod->is_pod) {
        pod->is_pod = true;
        pod->has_name = false;
        pod->due_nanoseconds = INT64_MAX;
        pod->name[id.length == CONTAINER_ID_LENGTH ? SHORT_ID_LENGTH
                                                   : MIN(SHORT_POD_UID_LENGTH, id.length)] = '\0';
    }
    return pod;
}

// Only the first makes it due at once, so that a stream of new processes adds no lookups.
static void offer_member(Containers *containers, Container *container, int32_t member)
{
    if (member != 0 && container->member == 0 && !container->has_name) {
        container->member = member;
        if (!container->is_member_spent) {
            make_due(containers, container, 0);
        }
    }
}

static void label_pod(ContainerLabel *label, const Container *pod)
{
    label->pod_id = pod->id;
    label->pod = pod->name;
    label->has_pod_name = pod->has_name;
    label->pod_namespace = pod->pod_namespace;
}

static void label_container(ContainerLabel *label, const Container *container)
{
    label->id = container->id;
    label->name = container->name;
    label->has_name = container->has_name;
    label->needs_member = container->member == 0 && !container->has_name;
    if (container->pod != NULL && !label->has_pod_name) {
        label->pod_id = label->pod_id != NULL ? label->pod_id : container->pod_id;
        label->pod = container->pod;
        label->has_pod_name = true;
        label->pod_namespace = container->pod_namespace;
    }
}

static Span last_part_of(Span path)
{
    const char *slash = memrchr(path.bytes, '/', path.length);
    return slash != NULL ? (Span){slash + 1, path.length - (size_t)(slash + 1 - path.bytes)} : path;
}

// containerd's own client takes any word for an id, and names the cgroup after it.
static void add_supervised(const Containers *containers, Span path, ContainerPlace *place)
{
    const Span part = last_part_of(path);
    const Container *known = key_map_get(&containers->by_id, (Key){span_hash(part)});
    if (known != NULL && known->cgroup_hash == span_hash(path)) {
        place->container = (ContainerId){known->runtime, part};
        place->is_container = true;
    }
}

ContainerLabel containers_label_cgroup(Containers *containers, Span path, int32_t member)
{
    ContainerPlace place = container_place_of(path);
    add_supervised(containers, path, &place);
    ContainerLabel label = {.is_pod = place.is_pod};
    if (place.pod_id.length > 0) {
        label_pod(&label, find_or_add_pod(containers, place.pod_id));
    }
    if (place.monitored.text.length > 0) {
        Container *monitored = find_or_add(containers, place.monitored);
        offer_member(containers, monitored, member);
        label.monitored = monitored->name;
    }
    if (place.container.text.length == 0) {
        return label;
    }
    Container *container = find_or_add(containers, place.container);
    if (container->is_pod) { // Under a parent of the user's choice, Podman's pods are bare ids.
        label_pod(&label, container);
        label.is_pod = place.is_container;
    } else if (!container->is_virtual_machine) {
        if (place.is_container_in_pod && label.pod_id != NULL) {
            update_text(&container->pod_id, label.pod_id);
        }
        offer_member(containers, container, member);
        label_container(&label, container);
        label.is_container = place.is_container;
    }
    return label;
}

ContainerLabel containers_label_supervised(Containers *containers, ContainerId id, Span path,
                                           int32_t supervisor)
{
    Container *container = find_or_add(containers, id);
    if (container->cgroup_hash == 0 && span_equals(last_part_of(path), container->id)) {
        container->cgroup_hash = span_hash(path);
        containers->revision++;
    }
    offer_member(containers, container, supervisor);
    ContainerLabel label = {};
    label_container(&label, container);
    return label;
}

static bool take_pod(Containers *containers, const Container *container)
{
    if (container->pod == NULL || container->pod_id == NULL) {
        return false;
    }
    Container *pod = find_or_add_pod(containers, span_of(container->pod_id));
    pod->has_name = true;
    if (container->pod_namespace != NULL) {
        update_text(&pod->pod_namespace, container->pod_namespace);
    }
    return update_text(&pod->name, container->pod);
}

static void take_names(Containers *containers, Container *container, const ContainerLookup *lookup)
{
    const ContainerNames *names = &lookup->names;
    containers->revision += !container->has_name || lookup->is_virtual_machine;
    containers->revision += update_text(&container->name, names->container);
    containers->revision += update_text(&container->pod, names->pod);
    containers->revision += update_text(&container->pod_namespace, names->pod_namespace);
    containers->revision += update_text(&container->pod_id, names->pod_id);
    containers->revision += take_pod(containers, container);
    container->has_name = true;
    container->is_virtual_machine = lookup->is_virtual_machine;
    update_text(&container->source, lookup->source);
    container->source_stamp = lookup->source_stamp;
}

// A name that was once read stays, whatever becomes of its file.
static void take_answer(Containers *containers, const ContainerLookup *lookup, int64_t now)
{
    Container *container = key_map_get(&containers->by_id, (Key){span_hash(span_of(lookup->id))});
    container->is_asked = false;
    if (container->is_pod) {
        return;
    }
    if (lookup->had_member) {
        container->member = lookup->member;
        container->is_member_spent = lookup->member == 0;
    }
    if (lookup->is_found) {
        take_names(containers, container, lookup);
    }
    if (container->source != NULL) {
        // All on one beat, so that most rounds wake no worker.
        make_due(containers, container, roundup(now + 1, renaming_pause_nanoseconds));
    } else if (!lookup->is_found) {
        const bool has_first_member = !lookup->had_member && container->member != 0;
        make_due(containers, container, has_first_member ? 0 : now + container->pause_nanoseconds);
    }
}

static void run_lookup(WorkItem *work)
{
    KernelFiles *machine = kernel_files_open("/");
    if (machine != NULL) {
        container_look_up(&((LookupWork *)work)->lookup, machine);
    }
    kernel_files_close(machine);
}

static void ask(Containers *containers, Container *container, const Collection *collection)
{
    container->due_nanoseconds = INT64_MAX;
    container->pause_nanoseconds = MIN(
        MAX(2 * container->pause_nanoseconds, first_pause_nanoseconds), longest_pause_nanoseconds);
    LookupWork *work = NEW(LookupWork);
    ContainerLookup *lookup = &work->lookup;
    if (!span_copy(span_of(container->id), lookup->id, sizeof lookup->id)) {
        free(work);
        return;
    }
    lookup->runtime = container->runtime;
    lookup->member = container->member;
    lookup->had_member = container->member != 0;
    lookup->source_stamp = container->source_stamp;
    if (container->source != NULL) {
        span_copy(span_of(container->source), lookup->source, sizeof lookup->source);
    }
    if (container->pod != NULL) {
        span_copy(span_of(container->pod), lookup->names.pod, sizeof lookup->names.pod);
    }
    work->work.run = run_lookup;
    if (collection->is_live) {
        container->is_asked = true;
        workers_submit(containers->workers, &work->work);
    } else {
        container_look_up(lookup, collection->files);
        take_answer(containers, lookup, collection->moment->uptime_nanoseconds);
        free(work);
    }
}

typedef ARRAY_OF(Container *) ContainerList;

// The sampler waits only for a first lookup, so that no row starts out without its name.
static void ask_those_due(Containers *containers, const Collection *collection)
{
    ContainerList due = {};
    containers->due_nanoseconds = INT64_MAX;
    size_t cursor = 0;
    for (Container *container; (container = key_map_next(&containers->by_id, &cursor)) != NULL;) {
        if (container->due_nanoseconds > collection->moment->uptime_nanoseconds) {
            make_due(containers, container, container->due_nanoseconds);
        } else if (!container->is_asked) {
            ARRAY_PUSH(&due, container);
        }
    }
    int64_t wait_nanoseconds = 0;
    for (size_t index = 0; index < due.count; index++) {
        if (due.items[index]->due_nanoseconds == 0) {
            wait_nanoseconds =
                MAX(wait_nanoseconds, usual_wait_nanoseconds) + wait_per_lookup_nanoseconds;
        }
        ask(containers, due.items[index], collection);
    }
    if (due.count > 0 && collection->is_live) {
        workers_wait(containers->workers, wait_nanoseconds);
    }
    free(due.items);
}

static void take_census(Containers *containers)
{
    KeyMapSweep sweep = {&containers->by_id};
    for (const Container *container; (container = key_map_sweep_next(&sweep)) != NULL;) {
        if (!container->is_asked &&
            containers->census - container->seen_at_census >= CENSUSES_KEPT) {
            free_container(key_map_sweep_remove(&sweep));
        }
    }
    containers->census++;
    containers->revision++;
}

uint64_t containers_settle(Containers *containers, const Collection *collection)
{
    const int64_t now = collection->moment->uptime_nanoseconds;
    if (containers->by_id.count == 0) {
        return containers->revision;
    }
    if (now >= containers->due_nanoseconds) {
        ask_those_due(containers, collection);
    }
    for (WorkItem *work; (work = workers_take(containers->workers)) != NULL; free(work)) {
        take_answer(containers, &((LookupWork *)work)->lookup, now);
    }
    if (now >= containers->next_census_nanoseconds) {
        containers->next_census_nanoseconds = now + census_nanoseconds;
        take_census(containers);
    }
    return containers->revision;
}
