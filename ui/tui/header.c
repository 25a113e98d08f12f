#include "ui/tui/header.h"

#include "base/clock.h"
#include "model/format.h"
#include "tables/collector.h"
#include "tables/finding.h"
#include "tables/memory.h"
#include "tables/system.h"

#include <stdio.h>

static void put_clock(Area *line, const Moment *moment)
{
    const time_t seconds = (time_t)(moment->wall_nanoseconds / NANOSECONDS_PER_SECOND);
    struct tm time;
    char text[16];
    if (localtime_r(&seconds, &time) != NULL && strftime(text, sizeof text, "  %T", &time) > 0) {
        put_right(line, STYLE_PLAIN, text);
    }
}

// Whole or not at all.
static void put_fact(Area *line, const char *before, const char *value, const char *after)
{
    const int gap = 2;
    if (*value != '-' &&
        gap + (int)(strlen(before) + strlen(value) + strlen(after)) <= line->width) {
        take_left(line, gap);
        put_text(line, STYLE_FAINT, before);
        put_text(line, STYLE_PLAIN, value);
        put_text(line, STYLE_FAINT, after);
    }
}

static NumberText number_of(const Sample *sample, const Field *field)
{
    return format_number(field->unit, sample_number(sample, field));
}

static void put_count(Area *line, const Sample *sample, const Field *field, const char *one,
                      const char *many)
{
    const double count = sample_number(sample, field);
    put_fact(line, "", format_quantity(UNIT_COUNT, count).text, count == 1 ? one : many);
}

void draw_header(Area line, Feed *feed)
{
    const Sample *sample = feed->sample;
    Area name = take_left(&line, (int)strlen("usetop"));
    put_text(&name, STYLE_ACCENT, "usetop");
    put_clock(&line, sample_moment(sample));
    feed->draw_state(feed, &line);
    take_right(&line, 2);

    const char *host = sample_text(sample, &system_hostname);
    if (host != NULL) {
        take_left(&line, 2);
        Area room = take_left(&line, MIN(text_columns(host), MAX(12, line.width / 3)));
        put_text(&room, STYLE_STRONG, host);
    }
    char loads[3 * sizeof(NumberText)];
    snprintf(loads, sizeof loads, "%s %s %s", number_of(sample, &system_load1).text,
             number_of(sample, &system_load5).text, number_of(sample, &system_load15).text);
    put_fact(&line, "up ", number_of(sample, &system_uptime_seconds).text, "");
    put_fact(&line, "load ", loads, "");
    put_count(&line, sample, &system_cpus, " CPU", " CPUs");
    put_count(&line, sample, &system_processes, " process", " processes");
    put_count(&line, sample, &system_threads, " thread", " threads");
}

Style style_of_severity(Severity severity)
{
    if (severity == SEVERITY_NOTE) {
        return STYLE_PLAIN;
    }
    return severity == SEVERITY_WARNING ? STYLE_WARNING : STYLE_CRITICAL;
}

wchar_t symbol_of_severity(Severity severity)
{
    if (severity == SEVERITY_NOTE) {
        return symbols()->note;
    }
    return severity == SEVERITY_WARNING ? symbols()->warning : symbols()->critical;
}

Style style_of_finding(const Reading *finding)
{
    return style_of_severity((Severity)row_number(finding->now, FINDING_SEVERITY));
}

void put_severity(Area *line, const Reading *finding)
{
    const Severity severity = (Severity)row_number(finding->now, FINDING_SEVERITY);
    put_symbol(line, style_of_severity(severity), symbol_of_severity(severity));
    take_left(line, 1);
}

void put_finding(Area *area, const Reading *finding)
{
    Area text = *area;
    Area sign = take_left(&text, 2);
    put_severity(&sign, finding);
    NumberText storage;
    put_paragraph(&text, style_of_finding(finding),
                  format_field(finding, &finding_summary, &storage));
    take_top(area, text.y - area->y);
}

// What the kernel lacks or has switched off is left to the collectors' own list.
static bool sees_only_part(const Sample *sample)
{
    const Readings *collectors = sample_table(sample, &collector_table);
    for (size_t index = 0; index < collectors->count; index++) {
        const int64_t state = row_signed(collectors->items[index].now, COLLECTOR_STATE);
        if (state == COLLECTOR_PARTIAL || state == COLLECTOR_NOT_PERMITTED ||
            state == COLLECTOR_FAILED) {
            return true;
        }
    }
    return false;
}

// What keeps usetop from judging at all, or NULL.
static const char *blindness(const Sample *sample)
{
    if (isnan(sample_number(sample, &system_busy_pct))) {
        return "CPU use cannot be read";
    }
    if (isnan(sample_number(sample, &memory_used_pct))) {
        return "memory use cannot be read";
    }
    return NULL;
}

void draw_verdict(Area area, const Sample *sample)
{
    const Readings *findings = sample_table(sample, &finding_table);
    if (findings->count > 0) {
        put_finding(&area, &findings->items[0]);
    } else if (!sample_has_interval(sample)) {
        put_text(&area, STYLE_FAINT, "No verdict yet: rates need a second sample.");
    } else if (blindness(sample) != NULL) {
        put_format(&area, STYLE_WARNING, "? No verdict: %s. Key 0 says more.", blindness(sample));
    } else {
        put_symbol(&area, STYLE_GOOD, symbols()->calm);
        put_text(&area, STYLE_PLAIN, " No bottleneck found.");
        put_text(&area, STYLE_FAINT,
                 sees_only_part(sample) ? " Not everything can be seen: key 0 says what." : "");
    }
}
