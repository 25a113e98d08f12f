#include "tables/wants.h"

#include "tables/cgroup.h"
#include "tables/cpu.h"
#include "tables/filesystem.h"
#include "tables/gpu.h"
#include "tables/holdup.h"
#include "tables/kernel_message.h"
#include "tables/limit.h"
#include "tables/memory.h"
#include "tables/net.h"
#include "tables/netns.h"
#include "tables/numa.h"
#include "tables/socket.h"
#include "tables/system_limits.h"
#include "tables/task.h"
#include "tables/tcp.h"
#include "tables/tcp_traffic.h"

void wants_add_table(Wants *wants, const TableType *table)
{
    wants->tables |= table_bit(table);
}

void wants_add_field(Wants *wants, const Field *field)
{
    wants_add_table(wants, field->table);
    wants->details |= field->needs;
    if (field->over != NULL) {
        wants_add_field(wants, field->over);
    }
}

void wants_add_field_of_all(Wants *wants, const Field *field)
{
    wants_add_field(wants, field);
    wants->details |= (field->needs == DETAIL_SHOWN_SWAP ? DETAIL_TASK_SWAP : 0) |
                      (field->needs == DETAIL_SHOWN_PSS ? DETAIL_TASK_PSS : 0);
}

bool request_equals(const Request *left, const Request *right)
{
    return left->tables == right->tables && left->details == right->details &&
           left->target.pid == right->target.pid && left->target.tid == right->target.tid &&
           left->settings == right->settings && left->run_id == right->run_id;
}

void wants_request(Wants *wants, const Request *request)
{
    wants->tables |= request->tables;
    wants->details |= request->details;
    if ((request->tables & probe_tables()) != 0 && wants->probe_count < MAX_PROBE_REQUESTS) {
        wants->probes[wants->probe_count++] = *request;
    }
}

void wants_watch(Wants *wants, int32_t pid, int32_t tid)
{
    if (wants->watched_count < MAX_WATCHED_TASKS) {
        wants->watched[wants->watched_count++] = (WatchedTask){pid, tid};
    }
}

void wants_focus(Wants *wants, int32_t pid, int32_t tid)
{
    for (size_t index = 0; index < wants->focused_count; index++) {
        if (wants->focused[index].pid == pid) {
            return;
        }
    }
    if (wants->focused_count < MAX_FOCUSED_TASKS) {
        wants->focused[wants->focused_count++] = (WatchedTask){pid, tid};
        wants_add_table(wants, &process_table);
    }
}

// The tables that others are made from.
static TableSet implied_tables(const Wants *wants)
{
    TableSet tables = wants_detail(wants, DETAIL_PROCESSES) ? table_bit(&process_table) : 0;
    if (wants_detail(wants, DETAIL_SOCKET_OWNERS | DETAIL_TASK_TRAFFIC)) {
        tables |= table_bit(&socket_table) | table_bit(&process_table);
    }
    if (wants_detail(wants, DETAIL_FILE_OWNERS) || (wants->tables & table_bit(&open_file_table))) {
        tables |=
            table_bit(&open_file_table) | table_bit(&filesystem_table) | table_bit(&process_table);
    }
    if ((wants->tables & (table_bit(&large_file_table) | table_bit(&file_writer_table))) != 0) {
        tables |= table_bit(&filesystem_table) | table_bit(&process_table);
    }
    if ((wants->tables & table_bit(&filesystem_table)) != 0) {
        tables |= table_bit(&kernel_message_table);
    }
    if ((wants->tables & (table_bit(&limit_table) | table_bit(&limit_holder_table))) != 0) {
        tables |= table_bit(&process_table) | table_bit(&cgroup_table) | table_bit(&memory_table) |
                  table_bit(&tcp_table) | table_bit(&limits_table);
    }
    if ((wants->tables & table_bit(&cgroup_table)) != 0) {
        tables |= table_bit(&memory_table);
    }
    if (wants_detail(wants, DETAIL_TASK_TRAFFIC)) {
        tables |= table_bit(&tcp_traffic_table);
    }
    if ((wants->tables & (table_bit(&gpu_table) | table_bit(&gpu_user_table))) != 0) {
        tables |= table_bit(&process_table);
    }
    if ((wants->tables & table_bit(&numa_table)) != 0) {
        tables |= table_bit(&cpu_table);
    }
    const TableSet of_all_networks = table_bit(&netns_table) | table_bit(&netns_link_table) |
                                     table_bit(&socket_table) | table_bit(&limit_table) |
                                     table_bit(&holdup_table);
    const bool labels_links =
        (wants->tables & table_bit(&net_table)) != 0 && wants_detail(wants, DETAIL_PROCESSES);
    if (labels_links || ((wants->tables | tables) & of_all_networks) != 0) {
        tables |= table_bit(&netns_table) | table_bit(&net_table) | table_bit(&limits_table) |
                  table_bit(&process_table);
    }
    return tables;
}

static TableSet urgent_tables(const Wants *wants)
{
    return (wants->tables | implied_tables(wants)) & ~wants->low_priority_tables;
}

void wants_merge(Wants *wants, const Wants *more)
{
    wants->low_priority_tables = (wants->low_priority_tables | more->low_priority_tables) &
                                 ~(urgent_tables(wants) | urgent_tables(more));
    wants->tables |= more->tables;
    wants->details |= more->details;
    for (size_t index = 0; index < more->watched_count; index++) {
        wants_watch(wants, more->watched[index].pid, more->watched[index].tid);
    }
    for (size_t index = 0; index < more->focused_count; index++) {
        wants_focus(wants, more->focused[index].pid, more->focused[index].tid);
    }
    for (size_t index = 0; index < more->probe_count; index++) {
        wants_request(wants, &more->probes[index]);
    }
}

bool wants_table(const Wants *wants, const TableType *table)
{
    return ((wants->tables | implied_tables(wants)) & table_bit(table)) != 0;
}

bool wants_detail(const Wants *wants, Detail detail)
{
    const bool names_traffic = (wants->tables & table_bit(&tcp_traffic_table)) != 0;
    return ((wants->details | (names_traffic ? DETAIL_TASK_TRAFFIC : 0)) & detail) != 0;
}
