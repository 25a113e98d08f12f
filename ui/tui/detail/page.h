// A page of the detail view, and the task that it is about.
#pragma once

#include "tables/inspection.h"
#include "tables/task.h"
#include "ui/tui/pane/use_list.h"

enum { LABEL_COLUMNS = 10, SUMMARY_BLOCKS = 3 };

// Its readings are those of the last update.
typedef struct DetailPage {
    const Scene *scene;
    const Reading *task; // a process or a thread
    const Reading *process;
    const Reading *detail; // NULL until it has been read, and where it was not recorded
    List list;             // or its scrolling alone

    UseList uses; // of the pages that trace

    // The summary's.
    Selection limits; // those whose use is known, the nearest first
    Area history;
    Area blocks[SUMMARY_BLOCKS];
} DetailPage;

// As in View. The page's list is drawn for it, so `draw` may be NULL.
typedef struct PageKind {
    const char *title;
    void (*update)(DetailPage *page, Plan *plan, Area area);
    void (*draw)(const DetailPage *page, Area area);
} PageKind;

extern const PageKind summary_page;
extern const PageKind threads_page;
extern const PageKind files_page;
extern const PageKind limits_page;
extern const PageKind kernel_page;
extern const PageKind disk_page;
extern const PageKind network_page;

// Why a part of the detail is missing, or NULL if it is not. `problem` may be NULL.
const char *page_lack(const DetailPage *page, const Field *problem);
// The process's rows of a table whose major key is the pid.
const Reading *page_rows(const DetailPage *page, const TableType *table, size_t *count);
// A limit's name, use and value, with a bar where there is room.
void draw_limit(Area line, const Reading *limit);
