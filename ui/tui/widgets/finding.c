#include "ui/tui/widgets/finding.h"

#include "model/format.h"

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

// What is wrong stands before the figures and the names.
static size_t headline_bytes(const Reading *finding, const char *summary)
{
    const char *sentence = row_text(finding->now, FINDING_SENTENCE);
    const size_t age_bytes =
        sentence != NULL ? strlen(summary) - MIN(strlen(sentence), strlen(summary)) : 0;
    const char *end = summary + age_bytes;
    while (*end != '\0' && !((*end == ':' || *end == '.') && end[1] == ' ')) {
        end++;
    }
    return (size_t)(end - summary);
}

Area put_finding(Area *area, const Reading *finding)
{
    Area text = *area;
    Area sign = take_left(&text, 2);
    put_severity(&sign, finding);
    NumberText storage;
    const char *summary = format_field(finding, &finding_summary, &storage);
    const Area rest = put_led_paragraph(&text, style_of_finding(finding),
                                        headline_bytes(finding, summary), STYLE_PLAIN, summary);
    take_top(area, text.y - area->y);
    return rest;
}
