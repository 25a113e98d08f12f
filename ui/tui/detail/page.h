// What the pages of the detail view draw from. It lasts for one frame.
#pragma once

#include "tables/inspection.h"
#include "tables/task.h"
#include "ui/tui/dashboard.h"

enum { LABEL_COLUMNS = 10 };

typedef struct Page {
    Dashboard *dashboard;
    const Reading *task; // a process or a thread
    const Reading *process;
    const Reading *detail; // NULL until it has been read, and where it was not recorded
    List *list;            // the page's own, which lasts; also for its scrolling alone
} Page;

void draw_summary_page(const Page *page, Area area);
void draw_threads_page(const Page *page, Area area);
void draw_files_page(const Page *page, Area area);
void draw_limits_page(const Page *page, Area area);
void draw_kernel_page(const Page *page, Area area);

// Why a part of the detail is missing, or NULL if it is not. `problem` may be NULL.
const char *page_lack(const Page *page, const Field *problem);
// The process's rows of a table whose major key is the pid.
const Reading *page_rows(const Page *page, const TableType *table, size_t *count);
// A limit's name, use and value, with a bar where there is room.
void draw_limit(Area line, const Reading *limit);
