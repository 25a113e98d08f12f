#include "ui/tui/widgets/marks.h"

#include "diagnose/episodes.h"
#include "diagnose/parties.h"
#include "diagnose/processes.h"
#include "tables/task.h"
#include "ui/tui/widgets/finding.h"

static bool is_among(const Reading *finding, ColumnId parties, const Reading *process)
{
    const Table *listed = row_children(finding->now, parties);
    for (size_t index = 0; process != NULL && index < table_count(listed); index++) {
        const Row *party = listed->rows.items[index];
        if (row_signed(party, CULPRIT_PID) == row_signed(process->now, TASK_PID) &&
            (has_ended(process) || party_process(party, finding->sample) == process)) {
            return true;
        }
    }
    return false;
}

// Keys repeat from table to table, so the name has to agree too.
static bool is_subject(const Reading *finding, const Reading *row)
{
    const TableType *table = row->now->type;
    const char *subject = reading_text(finding, &finding_subject);
    if (subject == NULL || row_number(finding->now, FINDING_ABOUT) != finding_about(row)) {
        return false;
    }
    for (ColumnId column = 0; column < table->column_count; column++) {
        const char *text = table->columns[column].kind == TEXT ? row_text(row->now, column) : NULL;
        if (text != NULL && strcmp(text, subject) == 0) {
            return true;
        }
    }
    return false;
}

static RowMark mark_in(const Reading *finding, const Reading *row, const Reading *process)
{
    const Severity severity = (Severity)row_number(finding->now, FINDING_SEVERITY);
    if (is_among(finding, FINDING_CULPRITS, process)) {
        const bool is_guess = row_number(finding->now, FINDING_IS_INFERRED) != 0;
        return (RowMark){PART_CULPRIT, style_of_severity(severity), symbol_of_severity(severity),
                         is_guess ? "suspect" : "culprit"};
    }
    if (is_among(finding, FINDING_VICTIMS, process)) {
        return (RowMark){PART_VICTIM, STYLE_ACCENT, symbols()->victim, "victim"};
    }
    return process == NULL && is_subject(finding, row)
               ? (RowMark){PART_SUBJECT, style_of_severity(severity), symbol_of_severity(severity)}
               : (RowMark){};
}

// Warnings come first, so the walk ends at the first note.
RowMark mark_of(const Reading *row)
{
    const Readings *findings = sample_table(row->sample, &finding_table);
    RowMark gravest = {};
    const Reading *process = NULL;
    for (size_t index = 0; index < findings->count && gravest.part != PART_CULPRIT &&
                           row_number(findings->items[index].now, FINDING_SEVERITY) > SEVERITY_NOTE;
         index++) {
        process = index == 0 ? process_of_row(row) : process;
        const RowMark mark = mark_in(&findings->items[index], row, process);
        gravest = mark.part > gravest.part ? mark : gravest;
    }
    return gravest;
}
