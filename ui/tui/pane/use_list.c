#include "ui/tui/pane/use_list.h"

#include "diagnose/processes.h"
#include "tables/disk.h"
#include "tables/flow.h"
#include "tables/io.h"
#include "tables/net.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/rule.h"
#include "ui/views/collector_status.h"
#include "ui/views/rows.h"

#include <stdlib.h>

enum { WIDE_COLUMNS = 100, MAX_BAR_COLUMNS = 20, MAX_NOTE_LINES = 3, MAX_USE_COLUMNS = 12 };

struct UseKind {
    const Field *device_name;
    const Field *traffic;
    const char *objects;
    const char *when_idle;
    bool (*is_of_device)(const Reading *row, const void *device);
    bool (*is_of_process)(const Reading *row, const void *process);

    // The columns: who for a device, or where for a process, and then the rest.
    ShownField who[2];
    ShownField where;
    ShownField rest[MAX_USE_COLUMNS]; // ends with a NULL field
};

static bool names(const Reading *row, const Field *field, const char *name)
{
    const char *text = reading_text(row, field);
    return text != NULL && name != NULL && strcmp(text, name) == 0;
}

static bool is_io_of_disk(const Reading *io, const void *disk)
{
    const char *name = reading_text(disk, &disk_name);
    return names(io, &io_disk, name) || names(io, &io_partition, name);
}

static bool is_flow_of_link(const Reading *flow, const void *link)
{
    return flow_uses_link(flow->now, ((const Reading *)link)->now);
}

static bool is_row_of_process(const Reading *row, const void *process)
{
    const Reading *user = process_of_row(row);
    return user != NULL && key_equals(user->now->key, ((const Reading *)process)->now->key);
}

// The devices further down would show the same bytes again.
static bool is_io_of_process(const Reading *io, const void *process)
{
    return row_number(io->now, IO_IS_PASSED_ON) == 0 && is_row_of_process(io, process);
}

// clang-format off
const UseKind disk_use_kind = {
    &disk_name, &io_bytes_per_s, "files", "No reads or writes in this interval.",
    is_io_of_disk, is_io_of_process,
    .who = {{&io_pid, 1}, {&io_name, 1}},
    .where = {&io_disk, 1},
    .rest = {{&io_bytes_per_s, 3}, {&io_read_bytes_per_s, 1}, {&io_write_bytes_per_s, 1},
             {&io_requests_per_s, 3}, {&io_await_seconds, 2}, {&io_queue_length, 5},
             {&io_syncs_per_s, 4}, {&io_sync_seconds, 4}, {&io_file}},
};

const UseKind network_use_kind = {
    &net_name, &flow_bytes_per_s, "peers", "No TCP or UDP traffic in this interval.",
    is_flow_of_link, is_row_of_process,
    .who = {{&flow_pid, 1}, {&flow_name, 1}},
    .where = {&flow_interface, 1},
    .rest = {{&flow_bytes_per_s, 3}, {&flow_rx_bytes_per_s, 1}, {&flow_tx_bytes_per_s, 1},
             {&flow_rx_packets_per_s, 4}, {&flow_tx_packets_per_s, 4}, {&flow_protocol, 2},
             {&flow_peer}},
};
// clang-format on

const char *use_kind_device_name(const UseKind *kind, const Reading *device)
{
    return reading_text(device, kind->device_name);
}

Area draw_users_title(Area line, const UseKind *kind, const char *device)
{
    Area rule = draw_rule(line);
    char *title =
        format_string("Users of %s and their %s", device != NULL ? device : "?", kind->objects);
    put_rule_title(&rule, STYLE_STRONG, title);
    free(title);
    return rule;
}

static void draw_share(const void *context, Area cell, const ListRow *row)
{
    const UseList *uses = context;
    if (row == NULL) {
        put_text(&cell, STYLE_HEADING, "SHARE");
    } else {
        draw_plain_bar(cell, 100 * divide(reading_number(row->reading, uses->kind->traffic),
                                          uses->total_bytes_per_s));
    }
}

// Of all the owner's rows, whichever a filter lets pass.
static double total_of(const Query *query, const Sample *sample, const Field *traffic)
{
    const Readings *rows = sample_table(sample, query->table);
    double total = 0;
    for (size_t index = 0; index < rows->moved_count; index++) {
        const Reading *row = moved_reading(rows, index);
        total +=
            query->keeps(row, query->context) ? known_or_zero(reading_number(row, traffic)) : 0;
    }
    return total;
}

static void choose_columns(ShownFields *shown, const UseKind *kind, bool is_of_process)
{
    shown->count = 0;
    shown_add(shown, is_of_process ? &kind->where : kind->who,
              is_of_process ? 1 : LENGTH_OF(kind->who));
    for (const ShownField *column = kind->rest; column->field != NULL; column++) {
        shown_add(shown, column, 1);
    }
}

// NULL where the rows are complete.
static char *note_on(const Scene *scene, const TableType *table)
{
    const Reading *status = troubled_status_of(scene->sample, table);
    if (status != NULL) {
        char *reason = status_in_words(status);
        char *note = format_string("Not seen: %s.", reason);
        free(reason);
        return note;
    }
    if (sample_table(scene->sample, table)->seconds > 0) {
        return NULL;
    }
    return copy_string(scene->is_this_machine ? "Tracing starts with the next sample."
                                              : "Not recorded at this moment. It is traced only "
                                                "during trouble, or while it is shown.");
}

void use_list_place(UseList *uses, const UseKind *kind, const Reading *owner, Plan *plan, Area area)
{
    const Scene *scene = plan->scene;
    const TableType *table = kind->traffic->table;
    List *list = &uses->list;
    uses->kind = kind;
    wants_add_table(&plan->wants, table);
    free(uses->note);
    uses->note = note_on(scene, table);
    if (!(sample_table(scene->sample, table)->seconds > 0)) {
        uses->note_area = take_top(&area, MAX_NOTE_LINES);
        list->area = (Area){};
        return;
    }
    uses->note_area = take_bottom(&area, uses->note != NULL && area.height > 3 ? 1 : 0);

    const bool is_of_process = is_task_table(owner->now->type);
    list->query = rows_query(scene->options, table, kind->traffic);
    list->query.keeps = is_of_process ? kind->is_of_process : kind->is_of_device;
    list->query.context = owner;
    choose_columns(&list->fields, kind, is_of_process);
    uses->total_bytes_per_s = total_of(&list->query, scene->sample, kind->traffic);
    const int bar_columns = area.width >= WIDE_COLUMNS ? MIN(area.width / 10, MAX_BAR_COLUMNS) : 0;
    list->picture = (Picture){bar_columns, is_of_process ? kind->where.field : kind->who[1].field,
                              draw_share, uses};
    list->when_empty = kind->when_idle;
    list_update(list, area, scene->sample, &plan->wants);
    list->query.keeps = NULL;
    list->query.context = NULL;
}

void use_list_draw(const UseList *uses)
{
    list_draw(&uses->list);
    if (uses->note != NULL) {
        Area area = uses->note_area;
        put_paragraph(&area, STYLE_FAINT, uses->note);
    }
}

void use_list_free(UseList *uses)
{
    list_free(&uses->list);
    free(uses->note);
}
