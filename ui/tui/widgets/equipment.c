#include "ui/tui/widgets/equipment.h"

#include "model/format.h"
#include "tables/sensor.h"
#include "ui/tui/widgets/rule.h"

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

void small_table_place(SmallTable *small, const TableType *table, Area *area, const Sample *sample,
                       Wants *wants, int max_lines)
{
    wants_add_table(wants, table);
    List *list = &small->list;
    list_free(list);
    *small = (SmallTable){.list.query.table = table, .order = small->order};
    const int count = (int)sample_table(sample, table)->count;
    if (count == 0 || max_lines < 2) {
        return;
    }
    list->query.order = small->order != NULL ? natural_order(small->order) : (Order){};
    shown_add_usual(&list->fields, table);
    shown_remove_unknown(&list->fields, sample);
    list->is_under_rule = true;
    small->rule = take_line(area);
    list_update(list, take_top(area, MIN(1 + count, max_lines)), sample, wants);
}

void small_table_draw(const SmallTable *small, const char *title)
{
    Area rule = draw_rule(small->rule);
    put_rule_title(&rule, STYLE_STRONG, title);
    put_rule_remark(&rule, list_position(&small->list).text);
    list_draw(&small->list);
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

static void put_sensors(Area *room, const RowList *sensors)
{
    for (size_t shown = 0, lines = 0; room->height > 0 && shown < sensors->count; lines++) {
        Area line = take_line(room);
        Area title = take_left(&line, TITLE_COLUMNS);
        put_text(&title, STYLE_STRONG, lines == 0 ? "Sensors" : "");
        Area more = take_right(&line, room->height == 0 ? MORE_COLUMNS : 0);
        while (shown < sensors->count && put_sensor(&line, sensors->items[shown])) {
            shown++;
        }
        if (shown < sensors->count) {
            put_format(&more, STYLE_FAINT, "E: %zu more", sensors->count - shown);
        }
    }
}

void sensor_lines_place(SensorLines *lines, Area *area, const Sample *sample, int max_lines)
{
    query_run(&(Query){&sensor_table, natural_order(&sensor_temperature_celsius),
                       natural_order(&sensor_power_watts)},
              sample, &lines->sensors);
    lines->room = *area;
    lines->room.height = MIN(area->height, max_lines);
    Area rest = area_for_measuring(lines->room);
    put_sensors(&rest, &lines->sensors.rows);
    const int used = rest.y - area->y;
    take_top(area, used);
}

void sensor_lines_draw(const SensorLines *lines)
{
    Area room = lines->room;
    put_sensors(&room, &lines->sensors.rows);
}
