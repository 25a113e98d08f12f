#include "ui/report/formats.h"

const Format *const all_formats[] = {
    &text_format, &json_format, &csv_format, &sar_format, &html_format, &openmetrics_format,
};

const char *format_choice(size_t index)
{
    return index < LENGTH_OF(all_formats) ? all_formats[index]->name : NULL;
}
