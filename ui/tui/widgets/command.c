#include "ui/tui/widgets/command.h"

#include "model/evaluate.h"
#include "tables/task.h"

const char *without_folder(const char *command)
{
    const char *slash =
        *command == '/' || *command == '.' ? memrchr(command, '/', strcspn(command, " ")) : NULL;
    return slash != NULL && slash[1] > ' ' ? slash + 1 : command;
}

void put_command(Area *cell, const Reading *task, Style style)
{
    const char *name = reading_text(task, &task_name);
    const char *line = reading_text(task, &task_command);
    const char *command = without_folder(line != NULL ? line : "-");
    const size_t seen_bytes = strnlen(command, (size_t)MAX(cell->width, 0));
    if (name != NULL && memmem(command, seen_bytes, name, MIN(strlen(name), seen_bytes)) == NULL) {
        put_text(cell, style, name);
        take_left(cell, 2);
        put_text(cell, STYLE_FAINT, command);
        return;
    }
    const size_t length = strcspn(command, " ");
    put_span(cell, style, (Span){command, length});
    put_text(cell, style == STYLE_STRONG ? STYLE_PLAIN : style, command + length);
}
