#include "ui/tui/widgets/rule.h"

#include "ui/tui/widgets/hint.h"

Area draw_rule(Area line)
{
    Area whole = line;
    put_repeated(&whole, STYLE_RULE, symbols()->rule, line.width);
    take_left(&line, 1);
    take_right(&line, 1);
    return line;
}

static Area cleared(Area gap)
{
    gap.height = MIN(gap.height, 1);
    area_clear(gap);
    take_left(&gap, 1);
    take_right(&gap, 1);
    return gap;
}

Area take_rule_left(Area *rule, int columns)
{
    const Area gap = take_left(rule, columns > 0 ? columns + 2 : 0);
    take_left(rule, columns > 0 ? 1 : 0);
    return cleared(gap);
}

Area take_rule_right(Area *rule, int columns)
{
    if (columns == 0 || columns + 2 > rule->width) {
        return (Area){};
    }
    const Area gap = take_right(rule, columns + 2);
    take_right(rule, 1);
    return cleared(gap);
}

void put_rule_title(Area *rule, Style style, const char *text)
{
    Area gap = take_rule_left(rule, text_columns(text));
    put_text(&gap, style, text);
}

void put_rule_remark(Area *rule, const char *text)
{
    Area gap = take_rule_right(rule, text_columns(text));
    put_text(&gap, STYLE_FAINT, text);
}

void put_rule_hint(Area *rule, const char *hint)
{
    Area gap = take_rule_right(rule, text_columns(hint));
    put_hint(&gap, hint);
}
