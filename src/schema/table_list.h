// Every table, in the order in which reports list them.
#pragma once

// clang-format off
#define ALL_TABLES(TABLE) \
    TABLE(system)         \
    TABLE(cpu)            \
    TABLE(memory)         \
    TABLE(disk)           \
    TABLE(io)             \
    TABLE(net)            \
    TABLE(tcp)            \
    TABLE(netns)          \
    TABLE(netns_link)     \
    TABLE(softnet)        \
    TABLE(irq)            \
    TABLE(irq_cpu)        \
    TABLE(process)        \
    TABLE(thread)         \
    TABLE(detail)         \
    TABLE(rlimit)         \
    TABLE(descriptor)     \
    TABLE(cgroup)         \
    TABLE(filesystem)     \
    TABLE(nfs)            \
    TABLE(nfs_waiter)     \
    TABLE(open_file)      \
    TABLE(large_file)     \
    TABLE(file_writer)    \
    TABLE(socket)         \
    TABLE(tcp_traffic)    \
    TABLE(flow)           \
    TABLE(connect)        \
    TABLE(holdup)         \
    TABLE(swap)           \
    TABLE(numa)           \
    TABLE(sensor)         \
    TABLE(ecc)            \
    TABLE(gpu)            \
    TABLE(gpu_user)       \
    TABLE(limits)         \
    TABLE(limit)          \
    TABLE(limit_holder)   \
    TABLE(refusal)        \
    TABLE(kernel_message) \
    TABLE(collector)      \
    TABLE(finding)        \
    TABLE(culprit)        \
    TABLE(step)           \
    TABLE(blind_spot)     \
    TABLE(probe)          \
    TABLE(efficiency)     \
    TABLE(counter)        \
    TABLE(profile)        \
    TABLE(sampled_thread) \
    TABLE(hotspot)        \
    TABLE(function)       \
    TABLE(call)           \
    TABLE(frame)          \
    TABLE(marker)         \
    TABLE(latency_total)  \
    TABLE(latency)        \
    TABLE(slow_event)     \
    TABLE(wait_class)     \
    TABLE(wait)           \
    TABLE(lock)           \
    TABLE(waiter)         \
    TABLE(answer)         \
    TABLE(spent)          \
    TABLE(chain)          \
    TABLE(heap)           \
    TABLE(leak)           \
    TABLE(victim)         \
    TABLE(thief)          \
    TABLE(spell)          \
    TABLE(timer)          \
    TABLE(timeline)       \
    TABLE(cpu_wait)       \
    TABLE(meanwhile)      \
    TABLE(bucket)         \
    TABLE(note)
// clang-format on

#define SCHEMA_TABLE_ID(table) table##_table_id,
enum { ALL_TABLES(SCHEMA_TABLE_ID) TABLE_COUNT };
