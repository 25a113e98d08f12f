// A process's memory, paths and kernel stack. The status file is cheap and open to all.
// smaps_rollup walks the page tables under the process's mmap lock, and is only for its owner.
#include "collectors/inspection/look.h"

#include "collectors/reading/named_values.h"

#include <errno.h>

Row *look_add_row(InspectionRead *look, const TableType *table, uint64_t number)
{
    Row *row = row_new(table, (Key){(uint32_t)look->pid, number});
    ARRAY_PUSH(&look->rows, row);
    return row;
}

void look_note_problem(InspectionRead *look, ColumnId column)
{
    const char *problem = "cannot be read";
    if (errno == EACCES || errno == EPERM) {
        problem = "not permitted";
    } else if (errno == ENOENT || errno == ESRCH) {
        problem = "not available";
    }
    row_set_string(look->detail, column, problem);
}

static void read_link(InspectionRead *look, ColumnId column, const char *name)
{
    Span target;
    if (kernel_read_link(look->files, &target, "proc/%d/task/%d/%s", look->pid, look->tid, name)) {
        row_set_text(look->detail, column, target);
    }
}

// Each line is like "[<0>] do_wait+0x5c/0x110".
static void read_stack(InspectionRead *look)
{
    Span text;
    if (!kernel_read(look->files, &text, "proc/%d/task/%d/stack", look->pid, look->tid)) {
        look_note_problem(look, DETAIL_STACK_PROBLEM);
        return;
    }
    Buffer functions = {};
    for (Span line, address, place, name; span_take_line(&text, &line);) {
        if (span_take_word(&line, &address) && span_take_word(&line, &place) &&
            span_take_until(&place, '+', &name)) {
            buffer_append(&functions, name.bytes, name.length);
            buffer_append_byte(&functions, ' ');
        }
    }
    row_set_text(look->detail, DETAIL_KERNEL_STACK, span_trim(buffer_span(&functions)));
    buffer_free(&functions);
}

void look_at_state(InspectionRead *look)
{
    static const NamedValue status_values[] = {
        {"RssAnon", DETAIL_ANONYMOUS},      {"RssFile", DETAIL_FILE},
        {"RssShmem", DETAIL_SHARED_MEMORY}, {"VmSwap", DETAIL_SWAPPED},
        {"HugetlbPages", DETAIL_HUGETLB},   {"VmHWM", DETAIL_PEAK},
    };
    Span text;
    if (kernel_read(look->files, &text, "proc/%d/task/%d/status", look->pid, look->tid)) {
        read_named_lines(look->detail, NAMED_VALUES(status_values), text);
        Span cpus;
        if (span_find_line(text, "Cpus_allowed_list:", &cpus)) {
            row_set_text(look->detail, DETAIL_CPU_LIST, span_trim(cpus));
        }
    }
    // It reads "0" while the task runs, and for those who may not know.
    if (kernel_read(look->files, &text, "proc/%d/task/%d/wchan", look->pid, look->tid) &&
        text.length > 1) {
        row_set_text(look->detail, DETAIL_WAIT_CHANNEL, span_trim(text));
    }
    kernel_read_cell(look->files, look->detail, DETAIL_OOM_SCORE, "proc/%d/oom_score", look->pid);
    read_link(look, DETAIL_PROGRAM, "exe");
    read_link(look, DETAIL_DIRECTORY, "cwd");
    read_stack(look);
}

void look_at_mappings(InspectionRead *look)
{
    static const NamedValue values[] = {
        {"Pss", DETAIL_PROPORTIONAL},
        {"Private_Clean", DETAIL_PRIVATE},
        {"Private_Dirty", DETAIL_PRIVATE},
        {"AnonHugePages", DETAIL_TRANSPARENT_HUGE},
        {"ShmemPmdMapped", DETAIL_TRANSPARENT_HUGE},
        {"FilePmdMapped", DETAIL_TRANSPARENT_HUGE},
    };
    Span text;
    if (kernel_read(look->files, &text, "proc/%d/task/%d/smaps_rollup", look->pid, look->tid)) {
        read_named_lines(look->detail, NAMED_VALUES(values), text);
    } else {
        look_note_problem(look, DETAIL_MAPPINGS_PROBLEM);
    }
}
