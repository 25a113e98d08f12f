#include "ui/tui/widgets/equipment.h"

#include "model/format.h"
#include "tables/sensor.h"

enum {
    TITLE_COLUMNS = 9,
    SENSOR_GAP = 3,
    MORE_COLUMNS = 12,
};

int small_table_lines(const Sample *sample, const TableType *table)
{
    const int count = (int)sample_table(sample, table)->count;
    return count > 0 ? count + 2 : 0;
}

void put_small_table(Area *area, Dashboard *dashboard, const TableType *table, int max_lines)
{
    const Sample *sample = dashboard->feed->sample;
    wants_add_table(&dashboard->wants, table);
    const int count = (int)sample_table(sample, table)->count;
    if (count == 0 || max_lines < 2) {
        return;
    }
    List list = {{table}};
    shown_add_usual(&list.fields, table);
    shown_remove_unknown(&list.fields, sample);
    list_draw(&list, take_top(area, MIN(1 + count, max_lines)), sample, &dashboard->wants);
    const Area below = take_line(area);
    const size_t columns = list.layout.columns.count;
    if (columns > 0 && !list.layout.columns.items[columns - 1].is_left_aligned) {
        list_draw_position(&list, below);
    }
    list_free(&list);
}

static Style style_of_sensor(const Reading *sensor)
{
    const double celsius = reading_number(sensor, &sensor_temperature_celsius);
    if (celsius >= reading_number(sensor, &sensor_critical_celsius)) {
        return STYLE_CRITICAL;
    }
    return celsius >= reading_number(sensor, &sensor_high_celsius) ? STYLE_WARNING : STYLE_PLAIN;
}

// Whole or not at all.
static bool put_sensor(Area *line, const Reading *sensor)
{
    const Field *field = &sensor_temperature_celsius;
    if (!reading_knows(sensor, field)) {
        field = reading_knows(sensor, &sensor_fan_rpm) ? &sensor_fan_rpm : &sensor_power_watts;
    }
    const Style style = style_of_sensor(sensor);
    const char *label = format_field(sensor, &sensor_label, &(NumberText){});
    Buffer value = {};
    buffer_printf(&value, " %s%s%s",
                  format_quantity(field->unit, reading_number(sensor, field)).text,
                  field == &sensor_fan_rpm ? " rpm" : "", style != STYLE_PLAIN ? " hot" : "");
    const bool fits = text_columns(label) + text_columns(buffer_string(&value)) <= line->width;
    if (fits) {
        put_text(line, STYLE_FAINT, label);
        put_text(line, style, buffer_string(&value));
        take_left(line, SENSOR_GAP);
    }
    buffer_free(&value);
    return fits;
}

void put_sensors(Area *area, Dashboard *dashboard, int max_lines)
{
    wants_add_table(&dashboard->wants, &sensor_table);
    Selection sensors = {};
    query_run(&(Query){&sensor_table, natural_order(&sensor_temperature_celsius),
                       natural_order(&sensor_power_watts)},
              dashboard->feed->sample, &sensors);
    size_t shown = 0;
    for (int index = 0; index < max_lines && shown < sensors.rows.count; index++) {
        Area line = take_line(area);
        Area title = take_left(&line, TITLE_COLUMNS);
        put_text(&title, STYLE_HEADING, index == 0 ? "Sensors" : "");
        Area more = take_right(&line, index + 1 == max_lines ? MORE_COLUMNS : 0);
        while (shown < sensors.rows.count && put_sensor(&line, sensors.rows.items[shown])) {
            shown++;
        }
        if (shown < sensors.rows.count) {
            put_format(&more, STYLE_FAINT, "E: %zu more", sensors.rows.count - shown);
        }
    }
    take_top(area, sensors.rows.count > 0 && max_lines > 0 ? 1 : 0);
    selection_free(&sensors);
}
