// The parts of batch text that are not tables.
#include "ui/report/text/text.h"

#include "base/safe_text.h"
#include "history/times.h"
#include "model/format.h"
#include "tables/finding.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "ui/views/digest.h"
#include "ui/views/paragraph.h"
#include "ui/views/shortlist.h"
#include "ui/views/use_summary.h"

#include <stdlib.h>

enum {
    LABEL_COLUMNS = 12,
    UTILIZATION_COLUMNS = 24,
    SATURATION_COLUMNS = 30,
    USE_SUMMARY_COLUMNS = 80
};

// Adds a piece to a line if it fits, and takes over `piece`.
static void add_piece(Buffer *out, size_t *columns, size_t width, char *piece)
{
    const size_t gap = *columns > 0 ? 2 : 0;
    if (*columns == 0 || *columns + gap + safe_text_columns(span_of(piece)) <= width) {
        buffer_append_repeated(out, ' ', gap);
        *columns += gap + safe_text_append(out, span_of(piece), SIZE_MAX);
    }
    free(piece);
}

void text_append_heading(Buffer *out, const Sample *sample, size_t width)
{
    size_t columns = 0;
    const int64_t now = sample_moment(sample)->wall_nanoseconds;
    add_piece(out, &columns, width,
              format_string("%s %s", time_text(now).text, zone_text(now).text));
    const Reading *system = sample_only(sample, &system_table);
    if (reading_knows(system, &system_hostname)) {
        add_piece(out, &columns, width, copy_string(reading_text(system, &system_hostname)));
    }
    if (reading_knows(system, &system_uptime_seconds)) {
        const double uptime = reading_number(system, &system_uptime_seconds);
        add_piece(out, &columns, width,
                  format_string("up %s", format_number(UNIT_SECONDS, uptime).text));
    }
    if (reading_knows(system, &system_load15)) {
        add_piece(out, &columns, width,
                  format_string("load %.2f %.2f %.2f", reading_number(system, &system_load1),
                                reading_number(system, &system_load5),
                                reading_number(system, &system_load15)));
    }
    const Field *const counts[] = {&system_processes, &system_threads};
    const char *const singulars[] = {"process", "thread"};
    for (size_t index = 0; index < LENGTH_OF(counts); index++) {
        const double count = reading_number(system, counts[index]);
        if (!isnan(count)) {
            add_piece(out, &columns, width,
                      format_string("%s %s", format_quantity(UNIT_COUNT, count).text,
                                    count == 1 ? singulars[index] : counts[index]->name));
        }
    }
    buffer_append_byte(out, '\n');
}

void text_append_labelled(Buffer *out, const char *label, const char *text, size_t width)
{
    if (text != NULL && *text != '\0') {
        buffer_printf(out, "%-*s", LABEL_COLUMNS, label);
        paragraph_append(out, text, LABEL_COLUMNS, width);
    }
}

static void append_parties(Buffer *out, const char *label, const Reading *finding,
                           const Field *list, size_t width)
{
    Buffer text = {};
    for (size_t index = 0; index < reading_child_count(finding, list); index++) {
        const Reading party = reading_child(finding, list, index);
        NumberText storage;
        buffer_printf(&text, "%s%s (%.0f)", index > 0 ? ", " : "",
                      format_field(&party, &culprit_name, &storage),
                      reading_number(&party, &culprit_pid));
    }
    text_append_labelled(out, label, buffer_string(&text), width);
    buffer_free(&text);
}

// "disk.saturated on sda; a symptom of memory.thrashing; seen for 4 s", then culprits and victims.
static void append_particulars(Buffer *out, const Reading *finding, size_t width)
{
    Buffer text = {};
    buffer_printf(&text, "%s on %s", reading_text(finding, &finding_id),
                  reading_text(finding, &finding_subject));
    if (reading_knows(finding, &finding_cause)) {
        buffer_printf(&text, "; a symptom of %s", reading_text(finding, &finding_cause));
    }
    if (reading_number(finding, &finding_lasted_seconds) > 0) {
        buffer_append_string(&text, "; ");
        append_finding_times(&text, finding);
    }
    buffer_append_string(&text, reading_knows(finding, &finding_ended) ? "; it has ended" : "");
    text_append_labelled(out, "  finding", buffer_string(&text), width);
    buffer_free(&text);
    append_parties(out, "  culprits", finding, &finding_culprits, width);
    text_append_labelled(out, "  basis", basis_to_tell(finding), width);
    append_parties(out, "  victims", finding, &finding_victims, width);
}

const char *text_severity_label(const Reading *finding)
{
    static const char *const labels[] = {
        [SEVERITY_NOTE] = "Note",
        [SEVERITY_WARNING] = "WARNING",
        [SEVERITY_CRITICAL] = "CRITICAL",
    };
    const char *label = reading_choice(finding, FINDING_SEVERITY, labels, LENGTH_OF(labels));
    return label != NULL ? label : "";
}

void text_append_findings(Buffer *out, const Sample *sample, size_t width, bool in_full)
{
    const Readings *findings = sample_table(sample, &finding_table);
    Shortlist shortlist = {};
    for (size_t index = 0; index < findings->count; index++) {
        const Reading *finding = &findings->items[index];
        if (!shortlist_takes(&shortlist, finding)) {
            continue;
        }
        buffer_append(out, "\n", in_full && index > 0);
        text_append_labelled(out, text_severity_label(finding),
                             reading_text(finding, &finding_summary), width);
        if (in_full) {
            append_particulars(out, finding, width);
            text_append_labelled(out, "  evidence", reading_text(finding, &finding_evidence),
                                 width);
            text_append_labelled(out, "  next", reading_text(finding, &finding_next), width);
        }
    }
    Buffer rest = {};
    shortlist_append_rest(&rest, &shortlist);
    if (rest.length > 0) {
        buffer_append(out, "\n", in_full);
        text_append_labelled(out, "Not listed", buffer_string(&rest), width);
    }
    buffer_free(&rest);
}

// " 46% of 8 CPUs", "100% on sda"
static void append_utilization(Buffer *out, const Sample *sample, Resource resource,
                               const UseLine *line)
{
    buffer_printf(out, "%4s", format_quantity(line->field->unit, line->utilization).text);
    const double cpus = sample_number(sample, &system_cpus);
    const double memory = sample_number(sample, &memory_total_bytes);
    if (resource == RESOURCE_CPU && cpus > 0) {
        buffer_append_string(out, " of ");
        append_counted(out, cpus, "CPU");
    } else if (resource == RESOURCE_MEMORY && memory > 0) {
        buffer_printf(out, " of %s", format_quantity(UNIT_BYTES, memory).text);
    } else if (line->device[0] != '\0') {
        buffer_printf(out, " on %s", line->device);
    }
}

static void append_use_columns(Buffer *out, const char *name, const char *utilization,
                               bool is_marked, const char *saturation, const char *errors)
{
    buffer_printf(out, "%-*s", LABEL_COLUMNS, name);
    const size_t used = safe_text_append(out, span_of(utilization), SIZE_MAX);
    buffer_append_repeated(out, ' ', used < UTILIZATION_COLUMNS ? UTILIZATION_COLUMNS - used : 1);
    buffer_printf(out, "%c %-*s %s\n", is_marked ? '!' : ' ', SATURATION_COLUMNS - 1, saturation,
                  errors);
}

void text_append_use_summary(Buffer *out, const Sample *sample, size_t width)
{
    if (width >= USE_SUMMARY_COLUMNS) {
        append_use_columns(out, "", "UTILIZATION", false, "SATURATION", "ERRORS");
    }
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (!has_resource(sample, resource)) {
            continue;
        }
        const UseLine line = use_line(sample, resource);
        Buffer text = {};
        append_utilization(&text, sample, resource, &line);
        if (width >= USE_SUMMARY_COLUMNS) {
            append_use_columns(out, line.name, buffer_string(&text), line.alarm != NULL,
                               line.saturation, line.errors);
        } else {
            buffer_printf(&text, "; %s%s", line.alarm != NULL ? "! " : "", line.saturation);
            if (line.has_errors) {
                buffer_printf(&text, "; errors: %s", line.errors);
            }
            text_append_labelled(out, line.name, buffer_string(&text), width);
        }
        buffer_free(&text);
    }
}
