#include "ui/tui/frame/header.h"

#include "history/times.h"
#include "model/format.h"
#include "tables/system.h"

#include <stdio.h>

typedef struct Fact {
    const char *before;
    char value[3 * sizeof(NumberText)]; // starts with '-' if unknown
    const char *after;
    bool is_shown;
} Fact;

// From left to right.
enum { FACT_UPTIME, FACT_LOAD, FACT_CPUS, FACT_PROCESSES, FACT_THREADS, FACTS };

enum { FACT_GAP = 2, LEAST_HOST_COLUMNS = 12 };

static Fact make_fact(const char *before, NumberText value, const char *after)
{
    Fact fact = {before, .after = after};
    snprintf(fact.value, sizeof fact.value, "%s", value.text);
    return fact;
}

static Fact count_fact(double count, const char *one, const char *many)
{
    return make_fact("", format_quantity(UNIT_COUNT, count), count == 1 ? one : many);
}

static Fact load_fact(const Sample *sample, bool is_brief)
{
    static const Field *const fields[] = {&system_load1, &system_load5, &system_load15};
    Fact fact = {"load ", .after = ""};
    for (size_t index = 0; index < LENGTH_OF(fields); index++) {
        const double load = sample_number(sample, fields[index]);
        NumberText number = format_number(fields[index]->unit, load);
        if (is_brief && load < 100) {
            snprintf(number.text, sizeof number.text, "%.*f", load < 10 ? 1 : 0, load);
        }
        const size_t length = strlen(fact.value);
        snprintf(fact.value + length, sizeof fact.value - length, index > 0 ? " %s" : "%s",
                 number.text);
    }
    return fact;
}

// Each is shown whole or not at all. True if all that are known fit.
static bool fit_facts(Fact facts[FACTS], const Sample *sample, bool is_brief, int width)
{
    const double uptime = sample_number(sample, &system_uptime_seconds);
    const double processes = sample_number(sample, &system_processes);
    const double threads = sample_number(sample, &system_threads);
    facts[FACT_UPTIME] = make_fact("up ", format_number(system_uptime_seconds.unit, uptime), "");
    facts[FACT_LOAD] = load_fact(sample, is_brief);
    facts[FACT_CPUS] = count_fact(sample_number(sample, &system_cpus), " CPU", " CPUs");
    facts[FACT_PROCESSES] = is_brief ? count_fact(processes, " proc", " procs")
                                     : count_fact(processes, " process", " processes");
    facts[FACT_THREADS] =
        is_brief ? count_fact(threads, " thr", " thr") : count_fact(threads, " thread", " threads");

    static const int by_importance[] = {FACT_LOAD, FACT_PROCESSES, FACT_THREADS, FACT_CPUS,
                                        FACT_UPTIME};
    bool all_fit = true;
    for (size_t index = 0; index < FACTS; index++) {
        Fact *fact = &facts[by_importance[index]];
        const int columns =
            FACT_GAP + (int)(strlen(fact->before) + strlen(fact->value) + strlen(fact->after));
        const bool is_known = fact->value[0] != '-';
        fact->is_shown = is_known && columns <= width;
        width -= fact->is_shown ? columns : 0;
        all_fit &= fact->is_shown == is_known;
    }
    return all_fit;
}

static void put_facts(Area *line, const Sample *sample)
{
    Fact facts[FACTS];
    if (!fit_facts(facts, sample, false, line->width)) {
        fit_facts(facts, sample, true, line->width);
    }
    for (const Fact *fact = facts; fact < facts + FACTS; fact++) {
        if (fact->is_shown) {
            take_left(line, FACT_GAP);
            put_text(line, STYLE_FAINT, fact->before);
            put_text(line, STYLE_PLAIN, fact->value);
            put_text(line, STYLE_FAINT, fact->after);
        }
    }
}

void draw_header(Area line, const Feed *feed)
{
    const Sample *sample = feed->sample;
    Area name = take_left(&line, (int)strlen("usetop"));
    put_text(&name, STYLE_ACCENT, "usetop");
    put_right(&line, STYLE_PLAIN, clock_text(sample_moment(sample)->wall_nanoseconds).text);
    take_right(&line, FACT_GAP);
    feed->draw_state(feed, &line);
    take_right(&line, FACT_GAP);

    const char *host = sample_text(sample, &system_hostname);
    if (host != NULL) {
        take_left(&line, FACT_GAP);
        Area room =
            take_left(&line, MIN(text_columns(host), MAX(LEAST_HOST_COLUMNS, line.width / 3)));
        put_text(&room, STYLE_STRONG, host);
    }
    put_facts(&line, sample);
}
