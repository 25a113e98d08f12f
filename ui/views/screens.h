// The screens, as far as the dashboard and batch text share them.
#pragma once

#include "tables/wants.h"
#include "ui/options/options.h"
#include "ui/views/columns.h"

enum { MAX_SCREEN_TABLES = 6, MAX_SCREEN_COLUMNS = 24 };

struct Screen {
    const char *name; // for --screen
    const char *title;
    char key;
    const TableType *tables[MAX_SCREEN_TABLES]; // shown above the tasks
    // Between the ids, which come first, and the name or command. None: it lists no tasks.
    ShownField task_columns[MAX_SCREEN_COLUMNS];
    const Field *task_order;
    bool (*lists_task)(const Reading *task); // optional, for a screen that lists only some
    bool lists_threads;                      // even without -H
    bool shows_use_summary;                  // of all resources

    const char *short_title;        // optional, for a tight footer
    const TableType *needs_rows_of; // optional, for devices that not every machine has
};

// In the order of their keys, ending with NULL. The first is the default.
extern const Screen *const all_screens[];
// Choices.
const char *screen_choice(size_t index);

extern const Screen overview_screen;
extern const Screen cpu_screen;
extern const Screen memory_screen;
extern const Screen disk_screen;
extern const Screen network_screen;
extern const Screen checklist_screen;
extern const Screen irq_screen;
extern const Screen threads_screen;
extern const Screen cgroups_screen;
extern const Screen gpu_screen;

bool screen_is_offered(const Screen *screen, const Sample *sample);

// Adds the columns of the screen's task list. `table` is that of processes or of threads.
void screen_add_task_columns(ShownFields *shown, const Screen *screen, const TableType *table,
                             bool shows_command_line);

// Whether the table's rows are devices, of which the idle ones are usually left out.
bool is_device_table(const TableType *table);
// A screen says nothing of these on a machine that has no rows in them.
bool is_rare_table(const TableType *table);
