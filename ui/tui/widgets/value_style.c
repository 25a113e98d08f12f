#include "ui/tui/widgets/value_style.h"

#include "model/evaluate.h"
#include "tables/catalog.h"
#include "tables/system.h"
#include "tables/task.h"

// Shorter waits are part of normal life.
static const double long_wait_percent = 25;
// Being busy is no fault in itself, so the critical colour is left to the findings.
static const double high_load_percent = 85;

bool is_high_load(double percent)
{
    return percent >= high_load_percent;
}

bool is_long_wait(const Field *field, double value)
{
    return field->role == USE_SATURATION && field->unit == UNIT_PERCENT &&
           value >= long_wait_percent;
}

// From these on, a figure stands out, and is warm.
static const double notable_percent = 10;
static const double warm_percent = 60;
static const double notable_bytes = 0x1p30;
static const double notable_bytes_per_s = 0x1p20;
static const double warm_bytes_per_s = 0x1p26;

static Style hue_of_table(size_t id)
{
    switch (id) {
    case memory_table_id:
    case swap_table_id:
        return STYLE_MEMORY;
    case disk_table_id:
    case filesystem_table_id:
    case io_table_id:
    case nfs_table_id:
        return STYLE_DISK;
    case net_table_id:
    case netns_link_table_id:
    case tcp_table_id:
    case flow_table_id:
        return STYLE_NETWORK;
    case gpu_table_id:
        return STYLE_GPU;
    default:
        return STYLE_CPU;
    }
}

Style hue_of(const Field *field)
{
    static const struct {
        const Field *field;
        Style hue;
    } strangers[] = {
        {&system_io_pressure_pct, STYLE_DISK},  {&task_io_bytes_per_s, STYLE_DISK},
        {&task_read_bytes_per_s, STYLE_DISK},   {&task_write_bytes_per_s, STYLE_DISK},
        {&task_res_bytes, STYLE_MEMORY},        {&task_res_growth_bytes_per_s, STYLE_MEMORY},
        {&task_tcp_bytes_per_s, STYLE_NETWORK},
    };
    for (size_t index = 0; index < LENGTH_OF(strangers); index++) {
        if (strangers[index].field == field) {
            return strangers[index].hue;
        }
    }
    return hue_of_table((field->over != NULL ? field->over : field)->table->id);
}

static Style style_by_steps(double amount, double notable, double warm)
{
    return amount >= warm ? STYLE_WARM : amount >= notable ? STYLE_STRONG : STYLE_PLAIN;
}

Style style_of_share(double percent)
{
    return percent >= 0.5 ? style_by_steps(percent, notable_percent, warm_percent) : STYLE_FAINT;
}

// These tell what a task is, and not how it fares.
static bool is_background(const Field *field)
{
    static const Field *const fields[] = {
        &task_pid,      &task_tid,     &task_user,         &task_priority,   &task_nice,
        &task_last_cpu, &task_threads, &task_shared_bytes, &task_virt_bytes, &task_cpu_time_seconds,
    };
    for (size_t index = 0; index < LENGTH_OF(fields); index++) {
        if (fields[index] == field) {
            return true;
        }
    }
    return false;
}

static Style style_of_amount(const Reading *row, const Field *field)
{
    if (field->role == USE_ERRORS) {
        return STYLE_WARNING;
    }
    if (field->role == USE_SATURATION) {
        return is_long_wait(field, reading_number(row, field)) ? STYLE_WARNING : STYLE_PLAIN;
    }
    if (field->unit == UNIT_BYTES_PER_SECOND && field->derivation != DERIVE_CURRENT) {
        return style_by_steps(reading_number(row, field), notable_bytes_per_s, warm_bytes_per_s);
    }
    if (field == &task_res_bytes) {
        return style_by_steps(reading_number(row, field), notable_bytes, INFINITY);
    }
    return field->unit == UNIT_PERCENT &&
                   (field->role == USE_UTILIZATION || field == &task_memory_pct)
               ? style_by_steps(reading_number(row, field), notable_percent, warm_percent)
               : STYLE_PLAIN;
}

static Style style_of_state(char state)
{
    switch (state) {
    case 'R':
        return STYLE_GOOD;
    case 'D':
        return STYLE_WARNING;
    case 'S':
    case 'I':
        return STYLE_FAINT;
    default:
        return STYLE_PLAIN;
    }
}

Style style_of_value(const Reading *row, const Field *field, const char *text)
{
    if (field == &task_state) {
        return style_of_state(text[0]);
    }
    const bool is_amount = field_is_number(field) && field->unit != UNIT_ID;
    if (strcmp(text, "-") == 0 || (is_amount && text[strspn(text, "0.:")] == '\0') ||
        is_background(field)) {
        return STYLE_FAINT;
    }
    return is_amount ? style_of_amount(row, field) : STYLE_PLAIN;
}
