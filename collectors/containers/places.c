#include "collectors/containers/places.h"

#include <ctype.h>

enum { POD_UID_LENGTH = 36, STATIC_POD_UID_LENGTH = 32 };

// Docker, containerd, CRI-O and Podman all put the id there whole, with various words around it.
static Span long_id_in(Span part)
{
    size_t run = 0;
    for (size_t index = 0; part.length >= CONTAINER_ID_LENGTH && index <= part.length; index++) {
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

static size_t count_uid_bytes(Span text)
{
    size_t count = 0;
    while (count < text.length && strchr("0123456789abcdef-_", text.bytes[count]) != NULL) {
        count++;
    }
    return count;
}

// Kubernetes writes "pod" and a UID.
static Span pod_in(Span part, Span above)
{
    if (span_holds(part, "libpod_pod_") ||
        (span_equals(above, "libpod_parent") && part.length == CONTAINER_ID_LENGTH)) {
        return long_id_in(part);
    }
    for (; part.length > STATIC_POD_UID_LENGTH; part = (Span){part.bytes + 1, part.length - 1}) {
        Span uid = part;
        if (span_take_prefix(&uid, "pod")) {
            uid.length = count_uid_bytes(uid);
            if (uid.length == POD_UID_LENGTH || uid.length == STATIC_POD_UID_LENGTH) {
                return uid;
            }
        }
    }
    return span_of("");
}

static ContainerRuntime runtime_of(Span part, Span above)
{
    if (span_holds(part, "docker") || span_equals(above, "docker")) {
        return CONTAINER_RUNTIME_DOCKER;
    }
    if (span_holds(part, "libpod-")) {
        return CONTAINER_RUNTIME_PODMAN;
    }
    if (span_holds(part, "crio-")) {
        return CONTAINER_RUNTIME_CRI_O;
    }
    return span_holds(part, "containerd") || span_holds(part, "nerdctl")
               ? CONTAINER_RUNTIME_CONTAINERD
               : CONTAINER_RUNTIME_UNSAID;
}

// Virtual machines have their scopes in the same slice.
static bool is_machine(Span part, Span above)
{
    if (span_starts_with(part, "systemd-nspawn@")) {
        return span_ends_with(part, ".service");
    }
    return span_equals(above, "machine.slice") && span_ends_with(part, ".scope") &&
           !span_starts_with(part, "machine-qemu");
}

// systemd also names units after the mounts of a container's layers, and after its health checks.
static bool is_unit_of_host(Span part)
{
    return span_ends_with(part, ".mount") || span_ends_with(part, ".service");
}

static ContainerId container_in(Span part, Span above)
{
    const Span id = long_id_in(part);
    if (id.length > 0 && !is_unit_of_host(part)) {
        return (ContainerId){runtime_of(part, above), id};
    }
    if (span_take_prefix(&part, "lxc.payload.") || span_equals(above, "lxc.payload") ||
        span_equals(above, "lxc")) {
        return (ContainerId){CONTAINER_RUNTIME_LXC, part};
    }
    return is_machine(part, above) ? (ContainerId){CONTAINER_RUNTIME_NSPAWN, part}
                                   : (ContainerId){};
}

static void enter_part(ContainerPlace *place, Span part, Span above)
{
    const Span pod = pod_in(part, above);
    const ContainerId id = container_in(part, above);
    const bool has_id = id.text.length > 0 && id.text.bytes != pod.bytes;
    const bool is_monitor = has_id && span_holds(part, "-conmon-");
    place->monitored = is_monitor ? id : (ContainerId){};
    place->is_container = has_id && !is_monitor;
    place->is_pod = !has_id && pod.length > 0;
    if (pod.length > 0) {
        place->pod_id = pod;
        place->is_container_in_pod = false;
    }
    if (place->is_container) {
        place->container = id;
        place->is_container_in_pod = place->pod_id.length > 0;
    }
}

ContainerPlace container_place_of(Span path)
{
    ContainerPlace place = {};
    Span above = span_of("");
    for (Span part; span_take_until(&path, '/', &part); above = part) {
        enter_part(&place, part, above);
    }
    return place;
}

void append_unescaped_unit(Buffer *name, Span unit)
{
    while (unit.length > 0) {
        if (span_take_prefix(&unit, "\\x2d")) {
            buffer_append_byte(name, '-');
        } else {
            buffer_append_byte(name, unit.bytes[0]);
            unit = (Span){unit.bytes + 1, unit.length - 1};
        }
    }
}

void container_append_plain_name(Buffer *name, ContainerId id)
{
    Span text = id.text;
    if (id.runtime == CONTAINER_RUNTIME_NSPAWN) {
        if (!span_take_prefix(&text, "systemd-nspawn@")) {
            span_take_prefix(&text, "machine-");
        }
        text.length = (size_t)((const char *)memrchr(text.bytes, '.', text.length) - text.bytes);
    } else if (long_id_in(text).length == text.length) {
        text.length = SHORT_ID_LENGTH;
    }
    append_unescaped_unit(name, text);
}
