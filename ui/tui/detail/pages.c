// The pages that list something: threads, descriptors, limits and the kernel stack.
#include "model/format.h"
#include "ui/tui/detail/page.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/value_style.h"

enum {
    LIMIT_NAME_COLUMNS = 17,
    LIMIT_USE_COLUMNS = 6,
    LIMIT_VALUE_COLUMNS = 10,
    LIMIT_BAR_COLUMNS = 20,
};

static bool is_thread_of(const Reading *thread, const void *process)
{
    return row_number(thread->now, TASK_PID) == ((const Reading *)process)->now->key.major;
}

static bool is_descriptor_of(const Reading *descriptor, const void *process)
{
    return descriptor->now->key.major == ((const Reading *)process)->now->key.major;
}

static void place_list(DetailPage *page, Plan *plan, Area area, const ShownField fields[],
                       size_t count)
{
    List *list = &page->list;
    list->query.context = page->process;
    list->fields.count = 0;
    shown_add(&list->fields, fields, count);
    plan_place_list(plan, list, area);
    list->query.keeps = NULL;
    list->query.context = NULL;
}

static void update_threads(DetailPage *page, Plan *plan, Area area)
{
    static const ShownField fields[] = {
        {&task_tid, 1},
        {&task_nice, 5},
        {&task_state, 1},
        {&task_last_cpu, 3},
        {&task_cpu_pct, 1},
        {&task_system_pct, 6},
        {&task_run_wait_pct, 1},
        {&task_block_delay_pct, 6},
        {&task_switches_per_s, 4},
        {&task_read_bytes_per_s, 3},
        {&task_write_bytes_per_s, 3},
        {&task_cpu_time_seconds, 4},
        {&task_name, 1},
    };
    page->list.query = (Query){&thread_table, natural_order(&task_cpu_pct), .keeps = is_thread_of};
    page->list.when_empty = "Its threads are not in this sample.";
    place_list(page, plan, area, fields, LENGTH_OF(fields));
}

// Says so, if the part is missing.
static bool lacks(const DetailPage *page, Area area, const char *what, const Field *problem,
                  const char *who_may)
{
    const char *lack = page_lack(page, problem);
    if (lack != NULL) {
        put_format(&area, STYLE_PLAIN, "%s: %s. ", what, lack);
        put_text(&area, STYLE_FAINT, strcmp(lack, "not permitted") == 0 ? who_may : "");
    }
    return lack != NULL;
}

static bool lists_only_some(const DetailPage *page, size_t *listed)
{
    page_rows(page, &descriptor_table, listed);
    return reading_number(page->detail, &detail_descriptors) > (double)*listed;
}

static void update_files(DetailPage *page, Plan *plan, Area area)
{
    static const ShownField fields[] = {
        {&descriptor_fd}, {&descriptor_mode, 2}, {&descriptor_type, 1}, {&descriptor_target}};
    if (page_lack(page, &detail_files_problem) != NULL) {
        return;
    }
    take_bottom(&area, lists_only_some(page, &(size_t){}) ? 1 : 0);
    page->list.query =
        (Query){&descriptor_table, natural_order(&descriptor_fd), .keeps = is_descriptor_of};
    page->list.when_empty = reading_knows(page->detail, &detail_descriptors)
                                ? "It has no open files."
                                : "They are being read.";
    place_list(page, plan, area, fields, LENGTH_OF(fields));
}

static void draw_files(const DetailPage *page, Area area)
{
    size_t listed = 0;
    if (!lacks(page, area, "Open files", &detail_files_problem,
               "Its owner and root may see them.") &&
        lists_only_some(page, &listed)) {
        Area note = take_bottom(&area, 1);
        put_format(
            &note, STYLE_FAINT, "The first %s of %s are listed.",
            format_quantity(UNIT_COUNT, (double)listed).text,
            format_quantity(UNIT_COUNT, reading_number(page->detail, &detail_descriptors)).text);
    }
}

static NumberText limit_text(const Reading *limit, const Field *field)
{
    const double value = reading_number(limit, field);
    if (isnan(value) && field != &rlimit_used) {
        return (NumberText){"unlimited"};
    }
    switch (row_number(limit->now, RLIMIT_ROW_UNIT)) {
    case LIMIT_IN_BYTES:
        return format_number(UNIT_BYTES, value);
    case LIMIT_IN_SECONDS:
        return format_number(UNIT_SECONDS, value);
    case LIMIT_IN_MICROSECONDS:
        return format_number(UNIT_SECONDS, value / 1e6);
    default:
        return format_number(UNIT_COUNT, value);
    }
}

static void put_cell(Area *line, int columns, Style style, const char *text)
{
    Area cell = take_left(line, MAX(columns, text_columns(text) + 1));
    put_right(&cell, style, text);
}

static void put_limit_value(Area *line, int columns, const Reading *limit, const Field *field)
{
    put_cell(line, columns, reading_knows(limit, field) ? STYLE_PLAIN : STYLE_FAINT,
             limit_text(limit, field).text);
}

static void put_limit_name(Area *line, const Reading *limit)
{
    Area name = take_left(line, LIMIT_NAME_COLUMNS);
    put_text(&name, STYLE_FAINT, format_field(limit, &rlimit_name, &(NumberText){}));
}

void draw_limit(Area line, const Reading *limit)
{
    const double percent = reading_number(limit, &rlimit_used_pct);
    put_limit_name(&line, limit);
    put_limit_value(&line, LIMIT_USE_COLUMNS, limit, &rlimit_used);
    put_text(&line, STYLE_FAINT, " of ");
    Area value = take_left(&line, LIMIT_VALUE_COLUMNS);
    put_text(&value, is_high_load(percent) ? STYLE_WARNING : STYLE_PLAIN,
             limit_text(limit, &rlimit_soft_limit).text);
    if (line.width >= LIMIT_BAR_COLUMNS / 4) {
        draw_bar(take_left(&line, LIMIT_BAR_COLUMNS), percent);
    }
}

static void draw_limit_row(Area line, const Reading *limit)
{
    put_limit_name(&line, limit);
    put_limit_value(&line, LIMIT_VALUE_COLUMNS, limit, &rlimit_used);
    put_limit_value(&line, LIMIT_VALUE_COLUMNS + 1, limit, &rlimit_soft_limit);
    put_limit_value(&line, LIMIT_VALUE_COLUMNS + 1, limit, &rlimit_hard_limit);
    const double percent = reading_number(limit, &rlimit_used_pct);
    if (!isnan(percent)) {
        put_cell(&line, LIMIT_USE_COLUMNS + 1, STYLE_PLAIN,
                 format_number(UNIT_PERCENT, percent).text);
        take_left(&line, 2);
        draw_bar(take_left(&line, LIMIT_BAR_COLUMNS), percent);
    }
}

// Lets the keys scroll `count` lines, below a line of titles.
static void scroll_lines(DetailPage *page, Plan *plan, size_t count, Area area)
{
    take_line(&area);
    scroll_fit(&page->list.scroll, (int)count, area.height);
    plan->scroll = &page->list.scroll;
}

static void update_limits(DetailPage *page, Plan *plan, Area area)
{
    if (page_lack(page, NULL) == NULL) {
        size_t count = 0;
        page_rows(page, &rlimit_table, &count);
        scroll_lines(page, plan, count, area);
    }
}

static void draw_limits(const DetailPage *page, Area area)
{
    if (lacks(page, area, "Limits", NULL, "")) {
        return;
    }
    Area titles = take_line(&area);
    put_format(&titles, STYLE_HEADING, "%-*s%*s%*s%*s%*s", LIMIT_NAME_COLUMNS, rlimit_name.title,
               LIMIT_VALUE_COLUMNS, rlimit_used.title, LIMIT_VALUE_COLUMNS + 1,
               rlimit_soft_limit.title, LIMIT_VALUE_COLUMNS + 1, rlimit_hard_limit.title,
               LIMIT_USE_COLUMNS + 1, rlimit_used_pct.title);
    size_t count = 0;
    const Reading *limits = page_rows(page, &rlimit_table, &count);
    for (size_t index = (size_t)page->list.scroll.top; index < count; index++) {
        draw_limit_row(take_line(&area), &limits[index]);
    }
}

static Area take_channel_lines(const DetailPage *page, Area *area)
{
    return take_top(area, reading_text(page->detail, &detail_wait_channel) != NULL ? 2 : 0);
}

static void update_kernel_stack(DetailPage *page, Plan *plan, Area area)
{
    const char *stack = reading_text(page->detail, &detail_kernel_stack);
    if (page_lack(page, &detail_stack_problem) != NULL || stack == NULL || *stack == '\0') {
        return;
    }
    size_t count = 0;
    for (Span rest = span_of(stack), name; span_take_word(&rest, &name);) {
        count++;
    }
    take_channel_lines(page, &area);
    scroll_lines(page, plan, count, area);
}

static void draw_kernel_stack(const DetailPage *page, Area area)
{
    const char *channel = reading_text(page->detail, &detail_wait_channel);
    if (channel != NULL) {
        Area line = take_channel_lines(page, &area);
        put_text(&line, STYLE_HEADING, "Sleeps in ");
        put_text(&line, STYLE_PLAIN, channel);
    }
    if (lacks(page, area, "Kernel stack", &detail_stack_problem, "Only root may see it.")) {
        return;
    }
    const char *stack = reading_text(page->detail, &detail_kernel_stack);
    if (stack == NULL || *stack == '\0') {
        put_text(&area, STYLE_PLAIN, "It has no kernel stack while it runs. F shows what it does.");
        return;
    }
    Area title = take_line(&area);
    put_format(&title, STYLE_HEADING, "Kernel stack of thread %.0f, innermost first",
               reading_number(page->detail, &detail_tid));
    size_t skipped = (size_t)page->list.scroll.top;
    for (Span rest = span_of(stack), name; span_take_word(&rest, &name); skipped -= skipped > 0) {
        Area line = take_top(&area, skipped == 0 ? 1 : 0);
        put_format(&line, STYLE_PLAIN, "  %.*s", (int)name.length, name.bytes);
    }
}

const PageKind threads_page = {"Threads", update_threads};
const PageKind files_page = {"Files", update_files, draw_files};
const PageKind limits_page = {"Limits", update_limits, draw_limits};
const PageKind kernel_page = {"Stack", update_kernel_stack, draw_kernel_stack};
