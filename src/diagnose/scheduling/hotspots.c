#include "diagnose/scheduling/hotspots.h"

#include "diagnose/culprits/blame.h"
#include "diagnose/culprits/jobs.h"
#include "tables/memory.h"
#include "tables/probes/hotspot.h"
#include "tables/system.h"
#include "tables/task.h"

static const double LEAST_SAMPLES = 10;
static const double LEAST_TOLD_PCT = 15;
constexpr size_t MOST_TOLD_CALLS = 3;

// Roughly what the kernel takes for one of each, at the most.
static const double FAULT_SECONDS = 5e-6;
static const double SCAN_SECONDS = 2e-6;
static const double SWITCH_SECONDS = 10e-6;

// The rows of one process, or of the machine.
typedef struct HotspotRows {
    const Reading *items;
    size_t count;
} HotspotRows;

static HotspotRows rows_of(const Inquiry *inquiry, const Reading *process)
{
    const Readings *all = sample_table(inquiry->latest, &hotspot_table);
    const int64_t pid = process != NULL ? row_signed(process->now, TASK_PID) : 0;
    HotspotRows rows = {};
    for (size_t index = 0; index < all->count; index++) {
        const Reading *row = &all->items[index];
        if (row_signed(row->now, HOTSPOT_PID) == pid &&
            reading_current(row, HOTSPOT_ALL_SAMPLES) >= LEAST_SAMPLES &&
            (rows.count == 0 || row == rows.items + rows.count)) {
            rows.items = rows.count++ == 0 ? row : rows.items;
        }
    }
    return rows;
}

// One that only starts others has its time in them.
static HotspotRows rows_for_culprit(const Inquiry *inquiry, const Reading *culprit)
{
    const HotspotRows own = rows_of(inquiry, culprit);
    const Readings *all = sample_table(inquiry->latest, &hotspot_table);
    for (size_t index = 0; own.count == 0 && index < all->count; index++) {
        const Reading *process =
            process_with_pid(culprit->sample, reading_number(&all->items[index], &hotspot_pid));
        if (process != NULL && starter_of(process) == culprit) {
            return rows_of(inquiry, process);
        }
    }
    return own;
}

void cite_hottest_function(const Inquiry *inquiry, Finding *finding, double seconds)
{
    const Reading *culprit = table_count(finding->culprits) > 0 ? finding->process : NULL;
    const pid_t pid = culprit != NULL ? (pid_t)row_signed(culprit->now, TASK_PID) : 0;
    if (culprit == NULL && finding->kind != KIND_CPU_KERNEL_TIME) {
        return;
    }
    call_for(inquiry, finding_kinds[finding->kind].step,
             (Request){table_bit(&hotspot_table), .target.pid = pid, .seconds = seconds});
    const HotspotRows rows = culprit != NULL ? rows_for_culprit(inquiry, culprit) : (HotspotRows){};
    Leaders hottest = {};
    for (size_t index = 0; index < rows.count; index++) {
        leaders_offer(&hottest, &rows.items[index],
                      reading_number(&rows.items[index], &hotspot_symbol_pct));
    }
    if (hottest.count > 0) {
        const Reading *row = hottest.items[0].reading;
        const bool is_lock = row_number(row->now, HOTSPOT_ACTIVITY) == ACTIVITY_LOCK;
        finding_cite_text(finding, is_lock ? "hottest lock taken in" : "hottest function",
                          reading_text(row, &hotspot_symbol));
        buffer_printf(&finding->evidence, " (%s%s)", FIGURE(row, hotspot_symbol_pct),
                      row_knows(row->now, HOTSPOT_KERNEL_SAMPLES) ? "" : " outside the kernel");
        finding->is_traced = true;
    }
}

static bool is_of(const Reading *row, CpuActivity activity)
{
    return row_number(row->now, HOTSPOT_ACTIVITY) == activity;
}

static double part_of_kernel_pct(const Reading *row)
{
    return 100 * divide(reading_current(row, HOTSPOT_SAMPLES),
                        reading_current(row, HOTSPOT_KERNEL_SAMPLES));
}

// "read, write", or for a lock the function that takes it.
static void append_details(Buffer *text, HotspotRows rows, CpuActivity activity)
{
    size_t count = 0;
    double heaviest_pct = 0;
    for (size_t index = 0; index < rows.count; index++) {
        const Reading *row = &rows.items[index];
        const char *call = reading_text(row, &hotspot_system_call);
        const char *symbol = reading_text(row, &hotspot_symbol);
        if (!is_of(row, activity) || count == MOST_TOLD_CALLS) {
            continue;
        }
        if (activity != ACTIVITY_SYSTEM_CALL) {
            if (symbol != NULL &&
                (activity == ACTIVITY_LOCK || activity == ACTIVITY_OTHER_KERNEL)) {
                buffer_printf(text, ", in %s%s%s", symbol, call != NULL ? " under " : "",
                              call != NULL ? call : "");
            }
            return;
        }
        if (call != NULL && 5 * part_of_kernel_pct(row) >= heaviest_pct) {
            heaviest_pct = fmax(heaviest_pct, part_of_kernel_pct(row));
            buffer_printf(text, "%s%s", count++ == 0 ? ": " : ", ", call);
        }
    }
}

// Returns false where the sample says nothing of the kernel.
static bool append_sampled(Buffer *text, HotspotRows rows, double parts_pct[ACTIVITY_COUNT])
{
    static const char *const names[ACTIVITY_COUNT] = {
        [ACTIVITY_SYSTEM_CALL] = "system calls", [ACTIVITY_FAULT] = "page faults",
        [ACTIVITY_RECLAIM] = "memory reclaim",   [ACTIVITY_COMPACTION] = "memory compaction",
        [ACTIVITY_LOCK] = "spinning on a lock",  [ACTIVITY_INTERRUPT] = "interrupts",
        [ACTIVITY_OTHER_KERNEL] = "other work",
    };
    const Reading *examples[ACTIVITY_COUNT] = {};
    for (size_t index = 0; index < rows.count; index++) {
        const Reading *row = &rows.items[index];
        const uint64_t activity = row_number(row->now, HOTSPOT_ACTIVITY);
        if (activity != ACTIVITY_PROGRAM && activity < ACTIVITY_COUNT &&
            reading_knows(row, &hotspot_symbol)) {
            parts_pct[activity] += part_of_kernel_pct(row);
            examples[activity] = row;
        }
    }
    Leaders heaviest = {};
    for (CpuActivity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        if (parts_pct[activity] >= LEAST_TOLD_PCT) {
            leaders_offer(&heaviest, examples[activity], parts_pct[activity]);
        }
    }
    for (size_t index = 0; index < heaviest.count; index++) {
        const CpuActivity activity =
            (CpuActivity)row_number(heaviest.items[index].reading->now, HOTSPOT_ACTIVITY);
        buffer_printf(text, "%s %s (%s", index == 0 ? " goes to" : " and", names[activity],
                      QUANTITY(UNIT_PERCENT, round(parts_pct[activity])));
        append_details(text, rows, activity);
        buffer_append_byte(text, ')');
    }
    return heaviest.count > 0;
}

// The first kind of event that is frequent enough to take half of that time. Nothing counts system
// calls or the waits for locks, so they are what remains.
static void append_guess(const Inquiry *inquiry, Buffer *text, const Reading *process)
{
    const Sample *period = recent_period(inquiry);
    const bool is_one = process != NULL;
    const double kernel_cpus = is_one ? reading_number(process, &task_system_pct) / 100
                                      : sample_number(period, &system_system_pct) / 100 *
                                            sample_number(period, &system_cpus);
    const double faults = is_one ? reading_number(process, &task_minor_faults_per_s)
                                 : sample_number(period, &memory_faults_per_s);
    const double switches = is_one ? reading_number(process, &task_switches_per_s)
                                   : sample_number(period, &system_context_switches_per_s);
    const struct {
        const char *name;
        const char *events;
        double per_s;
        double seconds_each;
    } candidates[] = {
        {"memory reclaim", "pages scanned", sample_number(period, &memory_direct_scans_per_s),
         SCAN_SECONDS},
        {"page faults", "faults", faults, FAULT_SECONDS},
        {"system calls that sleep and wake", "switches", switches, SWITCH_SECONDS},
    };
    for (size_t index = 0; index < LENGTH_OF(candidates); index++) {
        if (2 * candidates[index].per_s * candidates[index].seconds_each >= kernel_cpus) {
            buffer_printf(text, " probably goes to %s (%s %s a second)", candidates[index].name,
                          QUANTITY(UNIT_COUNT, candidates[index].per_s), candidates[index].events);
            return;
        }
    }
    buffer_append_string(text, " probably goes to system calls");
}

bool tell_of_kernel_time(const Inquiry *inquiry, Finding *finding, const Reading *process)
{
    const HotspotRows rows =
        process != NULL ? rows_for_culprit(inquiry, process) : rows_of(inquiry, NULL);
    buffer_append_string(&finding->summary,
                         process != NULL ? " Its time in the kernel" : " The kernel's time");
    double parts_pct[ACTIVITY_COUNT] = {};
    if (append_sampled(&finding->summary, rows, parts_pct)) {
        finding->is_traced = true;
    } else {
        append_guess(inquiry, &finding->summary, process);
    }
    buffer_append_byte(&finding->summary, '.');
    return parts_pct[ACTIVITY_LOCK] + parts_pct[ACTIVITY_RECLAIM] + parts_pct[ACTIVITY_COMPACTION] >
           50;
}

void look_into_culprit(const Inquiry *inquiry, Finding *finding)
{
    cite_hottest_function(inquiry, finding, HOTSPOT_SECONDS);
    const Reading *culprit = table_count(finding->culprits) > 0 && finding->process != NULL
                                 ? recent_reading(inquiry, finding->process)
                                 : NULL;
    const double kernel_pct = reading_number(culprit, &task_system_pct);
    if (kernel_pct >= LEAST_TOLD_PCT && kernel_pct > reading_number(culprit, &task_user_pct)) {
        tell_of_kernel_time(inquiry, finding, culprit);
    }
}
