#include "collectors/cgroups/names.h"

#include "base/buffer.h"
#include "tables/cgroup.h"

#include <ctype.h>

enum {
    CONTAINER_ID_LENGTH = 64,
    SHORT_ID_LENGTH = 12,
    POD_UID_LENGTH = 36,
    STATIC_POD_UID_LENGTH = 32,
    SHORT_POD_LENGTH = 8,
};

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

// Docker, containerd, CRI-O and Podman all put the id there whole, with various words around it.
static Span container_id_in(Span part)
{
    size_t run = 0;
    for (size_t index = 0; index <= part.length; index++) {
        if (index < part.length && isxdigit((unsigned char)part.bytes[index])) {
            run++;
        } else if (run == CONTAINER_ID_LENGTH) {
            return (Span){part.bytes + index - run, run};
        } else {
            run = 0;
        }
    }
    return span_of("");
}

Span cgroup_container_in(Span part)
{
    return span_take_prefix(&part, "lxc.payload.") ? part : container_id_in(part);
}

// "pod" and a UID, in which systemd's slices have underscores.
static Span pod_in(Span part)
{
    for (; part.length > 0; part = (Span){part.bytes + 1, part.length - 1}) {
        Span uid = part;
        if (span_take_prefix(&uid, "pod")) {
            uid.length = strspn(uid.bytes, "0123456789abcdef-_");
            if (uid.length == POD_UID_LENGTH || uid.length == STATIC_POD_UID_LENGTH) {
                return uid;
            }
        }
    }
    return span_of("");
}

// systemd writes the dashes within a name as "\x2d".
static void append_unescaped(Buffer *name, Span text)
{
    while (text.length > 0) {
        if (span_take_prefix(&text, "\\x2d")) {
            buffer_append_byte(name, '-');
        } else {
            buffer_append_byte(name, text.bytes[0]);
            text = (Span){text.bytes + 1, text.length - 1};
        }
    }
}

static void set_name(Row *row, Span part)
{
    const Span id = container_id_in(part);
    const Span pod = pod_in(part);
    Buffer name = {};
    if (id.length > 0) {
        // containerd under systemd: "SLICE:cri-containerd:ID".
        const char *colon = memchr(part.bytes, ':', (size_t)(id.bytes - part.bytes));
        const char *start = colon != NULL ? colon + 1 : part.bytes;
        buffer_append(&name, start, (size_t)(id.bytes - start) + SHORT_ID_LENGTH);
    } else if (pod.length > 0) {
        buffer_printf(&name, "pod-%.*s", SHORT_POD_LENGTH, pod.bytes);
    } else {
        append_unescaped(&name, part);
    }
    row_set_text(row, CGROUP_NAME, buffer_span(&name));
    buffer_free(&name);
}

static void set_pod(Row *row, Span uid)
{
    Buffer text = {};
    for (size_t index = 0; index < uid.length; index++) {
        buffer_append(&text, uid.bytes[index] == '_' ? "-" : &uid.bytes[index], 1);
    }
    row_set_text(row, CGROUP_POD, buffer_span(&text));
    buffer_free(&text);
}

void cgroup_describe(Row *row, const char *path)
{
    row_set_string(row, CGROUP_PATH, path);
    Span rest = span_of(path + 1);
    Span part = span_of("/");
    uint64_t depth = 0;
    for (; span_take_until(&rest, '/', &part); depth++) {
        const Span container = cgroup_container_in(part);
        const Span pod = pod_in(part);
        if (is_unit(part)) {
            row_set_text(row, CGROUP_UNIT, part);
        }
        if (container.length > 0) {
            row_set_text(row, CGROUP_CONTAINER, container);
        }
        if (pod.length > 0) {
            set_pod(row, pod);
        }
    }
    row_set(row, CGROUP_DEPTH, depth);
    set_name(row, part);
}
