#include "collectors/cgroups/names.h"

#include "base/buffer.h"
#include "tables/cgroup.h"

static bool is_unit(Span part)
{
    static const char *const suffixes[] = {".service", ".scope", ".slice",
                                           ".socket",  ".mount", ".swap"};
    for (size_t index = 0; index < LENGTH_OF(suffixes); index++) {
        if (span_ends_with(part, suffixes[index])) {
            return true;
        }
    }
    return false;
}

static CgroupKind kind_of(Span part, const ContainerLabel *label)
{
    if (label->is_container || label->is_pod) {
        return label->is_container ? CGROUP_KIND_CONTAINER : CGROUP_KIND_POD;
    }
    if (span_ends_with(part, ".service")) {
        return CGROUP_KIND_SERVICE;
    }
    if (span_ends_with(part, ".scope") && label->monitored == NULL) {
        return CGROUP_KIND_SCOPE;
    }
    return span_ends_with(part, ".slice") ? CGROUP_KIND_SLICE : CGROUP_KIND_OTHER;
}

// The words before the id say whose it is.
static void append_short_id(Buffer *name, Span part, const char *id)
{
    const char *start = memmem(part.bytes, part.length, id, strlen(id));
    // containerd under systemd: "SLICE:cri-containerd:ID".
    const char *colon = memchr(part.bytes, ':', (size_t)(start - part.bytes));
    const char *words = colon != NULL ? colon + 1 : part.bytes;
    buffer_append(name, words, (size_t)(start - words) + SHORT_ID_LENGTH);
}

static void set_name(Row *row, Span part, const ContainerLabel *label)
{
    Buffer name = {};
    if (label->is_container && !label->has_name) {
        append_short_id(&name, part, label->id);
    } else if (label->is_container && label->has_pod_name) {
        buffer_printf(&name, "%s/%s", label->pod, label->name);
    } else if (label->is_container) {
        buffer_append_string(&name, label->name);
    } else if (label->is_pod) {
        buffer_printf(&name, "%s%s", label->has_pod_name ? "" : "pod-", label->pod);
    } else if (label->monitored != NULL) {
        buffer_printf(&name, "conmon-%s", label->monitored);
    } else {
        append_unescaped_unit(&name, part);
    }
    row_set_text(row, CGROUP_NAME, buffer_span(&name));
    buffer_free(&name);
}

void cgroup_describe(Row *row, const char *path, const ContainerLabel *label)
{
    row_set_string(row, CGROUP_PATH, path);
    Span rest = span_of(path + 1);
    Span part = span_of("/");
    uint64_t depth = 0;
    for (; span_take_until(&rest, '/', &part); depth++) {
        if (is_unit(part)) {
            row_set_text(row, CGROUP_UNIT, part);
        }
    }
    row_set(row, CGROUP_DEPTH, depth);
    row_set(row, CGROUP_KIND, kind_of(part, label));
    row_set_string(row, CGROUP_CONTAINER_ID, label->id);
    row_set_string(row, CGROUP_CONTAINER, label->name);
    row_set_string(row, CGROUP_POD_ID, label->pod_id);
    row_set_string(row, CGROUP_POD, label->pod);
    row_set_string(row, CGROUP_POD_NAMESPACE, label->pod_namespace);
    set_name(row, part, label);
}
