// The rows of a traced table that belong to one device or one process: who uses the device, or
// which files and peers the process uses. The table is traced only while such a list is placed.
#pragma once

#include "ui/tui/view/view.h"

typedef struct UseKind UseKind;

extern const UseKind disk_use_kind;
extern const UseKind network_use_kind;

// It starts zeroed. The members below the list are those of the last update.
typedef struct UseList {
    List list;
    const UseKind *kind;
    double total_bytes_per_s;
    Area note_area;
    char *note; // why nothing is known, or not all; may be NULL
} UseList;

// `owner` is a row of the disk or net table, or a process. It leaves the keys where they are.
void use_list_place(UseList *uses, const UseKind *kind, const Reading *owner, Plan *plan,
                    Area area);
void use_list_draw(const UseList *uses);
void use_list_free(UseList *uses);

// "Who uses sda, and for which files"
// Returns what is left of its rule.
Area draw_users_title(Area line, const UseKind *kind, const char *device);
// The name of a row of the disk or net table.
const char *use_kind_device_name(const UseKind *kind, const Reading *device);
