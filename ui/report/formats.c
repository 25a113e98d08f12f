#include "ui/report/formats.h"

const Format *const all_formats[] = {
    &json_format,
};

const char *format_choice(size_t index)
{
    return index < LENGTH_OF(all_formats) ? all_formats[index]->name : NULL;
}
