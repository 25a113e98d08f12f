#include "collectors/flow/program.h"

#include "base/privileges.h"
#include "collectors/flow/flow.skel.h"
#include "collectors/flow/root_cgroup.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_CALLERS = 32768 };

static bool check(Error *error)
{
    if (!bpf_check(error)) {
        return false;
    }
    errno = EPERM;
    return privileges_have(CAP_NET_ADMIN) || fail(error, "hooks on packets need CAP_NET_ADMIN");
}

static bool load(FlowProgram *program, Error *error)
{
    struct stat network;
    if (stat("/proc/self/ns/net", &network) != 0) {
        return fail(error, "/proc/self/ns/net: %m");
    }
    struct flow_bpf *skeleton = program->skeleton = flow_bpf__open();
    if (skeleton == NULL) {
        return fail(error, "cannot open the BPF program: %m");
    }
    skeleton->rodata->own_network = program->reader.own_network = (uint32_t)network.st_ino;
    program->sees_udp_reads = bpf_tracepoint_arguments("sock_recv_length") > 0;
    bpf_program__set_autoload(skeleton->progs.flow_udp_read, program->sees_udp_reads);
    bpf_program__set_autoload(skeleton->progs.flow_tcp_written, program->sees_udp_reads);
    skeleton->rodata->traces_reach_storage = bpf_kernel_knows("bpf_sk_storage_get_tracing");
    if (!skeleton->rodata->traces_reach_storage) {
        bpf_map__set_max_entries(skeleton->maps.callers, MOST_CALLERS);
    }
    return bpf_load(skeleton->skeleton, error);
}

// A link runs beside the cgroup's other programs, and ends with usetop.
static bool attach(struct bpf_link **link, const struct bpf_program *hook, int cgroup, Error *error)
{
    *link = bpf_program__attach_cgroup(hook, cgroup);
    if (*link == NULL && errno == EPERM) {
        errno = EBUSY;
        return fail(error, "another BPF program has the root cgroup's hook to itself");
    }
    return *link != NULL || fail(error, "cannot attach to the root cgroup: %m");
}

// Owners are known before the first packet is counted.
static bool attach_all(struct flow_bpf *skeleton, int cgroup, Error *error)
{
    return attach(&skeleton->links.flow_opened, skeleton->progs.flow_opened, cgroup, error) &&
           bpf_iterator_run(skeleton->links.flow_held, error) &&
           attach(&skeleton->links.flow_sent, skeleton->progs.flow_sent, cgroup, error) &&
           attach(&skeleton->links.flow_received, skeleton->progs.flow_received, cgroup, error);
}

FlowProgram *flow_program_start(Collection *collection, Error *error)
{
    if (!check(error)) {
        return NULL;
    }
    const int cgroup = root_cgroup_open(collection, error);
    if (cgroup < 0) {
        return NULL;
    }
    FlowProgram *program = NEW(FlowProgram);
    program->sees_all_cgroups = is_root_cgroup(cgroup);
    const bool is_started = load(program, error) && attach_all(program->skeleton, cgroup, error);
    const int error_number = errno;
    close(cgroup);
    if (!is_started) {
        flow_program_stop(program);
        errno = error_number;
        return NULL;
    }
    return program;
}

void flow_program_stop(FlowProgram *program)
{
    flow_bpf__destroy(program->skeleton);
    free(program);
}
