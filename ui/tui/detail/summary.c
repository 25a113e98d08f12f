// The first page: what the task is, its recent past, and where its time and memory go.
#include "model/format.h"
#include "tables/cgroup_title.h"
#include "ui/tui/detail/page.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/figures.h"
#include "ui/tui/widgets/value_style.h"

enum {
    BLOCK_LINES = 6,
    BLOCK_COLUMNS = 37, // at least
    BLOCK_GAP = 4,
    GRAPH_COLUMNS = 21, // at least
    GRAPH_GAP = 3,
    MIN_GRAPH_LINES = 3,
    MAX_GRAPH_LINES = 8,
    VALUE_COLUMNS = 7,
    MIN_THREAD_LINES = 4,
    TALL_LINES = 28,
};

static void put_labelled(Area *area, const char *label, const char *text, int max_lines)
{
    if (text == NULL) {
        return;
    }
    const int lines = howmany(text_columns(text), MAX(1, area->width - LABEL_COLUMNS));
    Area room = take_top(area, MAX(1, MIN(lines, max_lines)));
    Area label_room = take_left(&room, LABEL_COLUMNS);
    put_text(&label_room, STYLE_HEADING, label);
    if (room.height > 1) {
        put_paragraph(&room, STYLE_PLAIN, text);
    } else {
        put_text(&room, STYLE_PLAIN, text);
    }
}

static void find_measured_limits(DetailPage *page)
{
    size_t count = 0;
    const Reading *limits = page_rows(page, &rlimit_table, &count);
    RowList *measured = &page->limits.rows;
    measured->count = 0;
    for (size_t index = 0; index < count; index++) {
        if (reading_knows(&limits[index], &rlimit_used_pct)) {
            ARRAY_PUSH(measured, &limits[index]);
        }
    }
    rows_sort(measured, natural_order(&rlimit_used_pct), (Order){});
}

// A small screen has no room for the block of limits, but must not hide one that is near.
static void put_limit_warning(const DetailPage *page, Area *area)
{
    const Reading *nearest = page->limits.rows.count > 0 ? page->limits.rows.items[0] : NULL;
    const double percent = reading_number(nearest, &rlimit_used_pct);
    if (is_high_load(percent)) {
        Area line = take_line(area);
        put_format(&line, STYLE_HEADING, "%-*s", LABEL_COLUMNS, "Limit");
        put_format(&line, STYLE_WARNING, "%s: %s used",
                   format_field(nearest, &rlimit_name, &(NumberText){}),
                   format_quantity(UNIT_PERCENT, percent).text);
    }
}

static void put_identity(const DetailPage *page, Area *area)
{
    const bool is_tall = area->height >= TALL_LINES;
    put_labelled(area, "Command", reading_text(page->task, &task_command), is_tall ? 4 : 2);
    if (is_tall) {
        put_labelled(area, "Program", reading_text(page->detail, &detail_program), 1);
        put_labelled(area, "Directory", reading_text(page->detail, &detail_directory), 1);
    }
    Buffer container = {};
    if (append_container_title(&container, reading_text(page->task, &task_container),
                               reading_text(page->task, &task_pod))) {
        put_labelled(area, "Container", buffer_string(&container), 1);
    }
    buffer_free(&container);
    put_labelled(area, "Cgroup", reading_text(page->task, &task_cgroup), 1);
    const char *channel = reading_text(page->detail, &detail_wait_channel);
    channel = channel != NULL ? channel : reading_text(page->task, &task_wait_channel);
    put_labelled(area, "Sleeps in", channel != NULL ? channel : "-", 1);
    put_limit_warning(page, area);
    take_line(area);
}

static Area take_history(Area *area)
{
    const int height = MIN(area->height - BLOCK_LINES - 1, MAX_GRAPH_LINES);
    if (height < MIN_GRAPH_LINES) {
        return (Area){};
    }
    const Area row = take_top(area, height);
    take_line(area);
    return row;
}

static void draw_history(const DetailPage *page, Area row)
{
    static const GraphPlan graphs[] = {
        {"CPU", &task_cpu_pct},
        {"RES", &task_res_bytes},
        {"Storage", &task_io_bytes_per_s},
        {"CPU wait", &task_run_wait_pct},
    };
    const Cells cells = cells_across(row, GRAPH_COLUMNS, GRAPH_GAP, LENGTH_OF(graphs));
    for (int index = 0; index < cells.count; index++) {
        const Field *field = graphs[index].field;
        const Reading *task = field == &task_res_bytes ? page->process : page->task;
        Graph graph = {};
        graph_read(&graph, &graphs[index], page->scene->window, task);
        graph_draw(&graph, take_cell(&row, cells), page->scene->window);
    }
}

static void put_title(Area *area, const char *title, const char *remark)
{
    Area line = take_line(area);
    put_format(&line, STYLE_HEADING, "%s  ", title);
    put_text(&line, STYLE_FAINT, remark != NULL ? remark : "");
}

static void put_share(Area *area, const char *label, double percent, double threads)
{
    Area line = take_line(area);
    Area label_room = take_left(&line, (int)strlen("waiting for a CPU"));
    put_text(&label_room, STYLE_FAINT, label);
    if (isnan(percent)) {
        put_text(&line, STYLE_FAINT, "  not measured");
        return;
    }
    Area value = take_left(&line, VALUE_COLUMNS + 1);
    put_right(&value, STYLE_PLAIN, "%");
    put_right(&value, STYLE_PLAIN, format_number(UNIT_PERCENT, percent).text);
    take_left(&line, 1);
    draw_plain_bar(line, percent / threads);
}

static void draw_time(const DetailPage *page, Area area)
{
    const double threads =
        page->task == page->process ? fmax(1, reading_number(page->task, &task_threads)) : 1;
    const double running = reading_number(page->task, &task_cpu_pct);
    const double waiting = reading_number(page->task, &task_run_wait_pct);
    const double blocked = reading_number(page->task, &task_block_delay_pct);
    const double rest = 100 * threads - running - known_or_zero(waiting) - known_or_zero(blocked);
    put_title(&area, "Where its time goes", threads > 1 ? "100% a thread" : NULL);
    put_share(&area, "running", running, threads);
    put_share(&area, "  in the kernel", reading_number(page->task, &task_system_pct), threads);
    put_share(&area, "waiting for a CPU", waiting, threads);
    put_share(&area, "waiting for I/O", blocked, threads);
    put_share(&area, isnan(blocked) || isnan(waiting) ? "asleep or waiting" : "asleep",
              at_least_zero(rest), threads);
}

static void draw_memory(const DetailPage *page, Area area)
{
    static const Figure figures[] = {
        {"resident", &task_res_bytes},          {"PSS", &detail_pss_bytes},
        {"anonymous", &detail_anonymous_bytes}, {"private", &detail_private_bytes},
        {"file", &detail_file_bytes},           {"peak", &detail_peak_res_bytes},
        {"shmem", &detail_shared_memory_bytes}, {"THP", &detail_transparent_huge_bytes},
        {"swap", &detail_swap_bytes},           {"huge pages", &detail_hugetlb_bytes},
    };
    if (reading_number(page->task, &task_kernel) > 0) {
        put_title(&area, "Memory", "a kernel thread has none");
        return;
    }
    const char *lack = page_lack(page, &detail_mappings_problem);
    Area title = take_line(&area);
    put_text(&title, STYLE_HEADING, "Memory  ");
    if (lack != NULL) {
        put_format(&title, STYLE_FAINT, "%s: %s", page->detail != NULL ? "PSS" : "its parts", lack);
    }
    Area line = {};
    for (size_t index = 0; index < LENGTH_OF(figures); index++) {
        const Field *field = figures[index].field;
        const double bytes =
            reading_number(field->table == &detail_table ? page->detail : page->process, field);
        line = index % 2 == 0 ? take_line(&area) : line;
        Area cell = take_left(&line, BLOCK_COLUMNS / 2 - 1);
        take_left(&line, 3);
        put_right(&cell, bytes > 0 ? STYLE_PLAIN : STYLE_FAINT,
                  format_number(UNIT_BYTES, bytes).text);
        put_text(&cell, STYLE_FAINT, figures[index].label);
    }
}

static void draw_nearest_limits(const DetailPage *page, Area area)
{
    put_title(&area, "Nearest limits", page_lack(page, NULL));
    for (size_t index = 0; index < page->limits.rows.count; index++) {
        draw_limit(take_line(&area), page->limits.rows.items[index]);
    }
}

static void place_blocks(DetailPage *page, Area *area)
{
    const Cells cells = cells_across(*area, BLOCK_COLUMNS, BLOCK_GAP, SUMMARY_BLOCKS);
    Area row = {};
    for (int index = 0; index < SUMMARY_BLOCKS; index++) {
        if (index % cells.count == 0) {
            row = take_top(area, index == 0 || area->height > 1 ? BLOCK_LINES : 0);
            take_line(area);
        }
        page->blocks[index] = take_cell(&row, cells);
    }
}

static void update(DetailPage *page, Plan *plan, Area area)
{
    find_measured_limits(page);
    Area rest = area_for_measuring(area);
    put_identity(page, &rest);
    take_top(&area, rest.y - area.y);
    page->history = take_history(&area);
    place_blocks(page, &area);
    if (area.height >= MIN_THREAD_LINES && page->task == page->process) {
        threads_page.update(page, plan, area);
    } else {
        list_unselect(&page->list);
    }
}

static void draw(const DetailPage *page, Area area)
{
    put_identity(page, &area);
    draw_history(page, page->history);
    draw_time(page, page->blocks[0]);
    draw_memory(page, page->blocks[1]);
    draw_nearest_limits(page, page->blocks[2]);
}

const PageKind summary_page = {"Summary", update, draw};
