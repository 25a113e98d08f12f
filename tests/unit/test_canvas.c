#include "ui/tui/terminal/canvas.h"

#include "base/allocate.h"
#include "tests/unit/support/expect.h"

enum { WIDTH = 3, HEIGHT = 2, REACH = 6, MARGIN_TILES = 64 };

static void draw_text(Area area)
{
    put_text(&area, STYLE_WARNING, "longer than any area");
}

static void draw_right(Area area)
{
    put_right(&area, STYLE_WARNING, "12");
}

static void draw_repeated(Area area)
{
    put_repeated(&area, STYLE_WARNING, L'#', 100);
}

static void draw_paragraph(Area area)
{
    put_paragraph(&area, STYLE_WARNING, "a b c d e f g h i j k l m n o p q r s t u v w x y z");
}

static void draw_style(Area area)
{
    area_restyle(area, STYLE_WARNING);
}

static bool covers(Area area, int x, int y)
{
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

// The canvas lies between margins, where a stray write shows without a sanitizer.
static void assert_stays_inside(void (*draw)(Area), Area area)
{
    Tile tiles[MARGIN_TILES + WIDTH * HEIGHT + MARGIN_TILES] = {};
    area.canvas = &(Canvas){&tiles[MARGIN_TILES], WIDTH, HEIGHT};
    draw(area);
    for (int index = 0; index < (int)LENGTH_OF(tiles); index++) {
        const int place = index - MARGIN_TILES;
        const bool is_on_canvas = place >= 0 && place < WIDTH * HEIGHT;
        if (!is_on_canvas || !covers(area, place % WIDTH, place / WIDTH)) {
            assert_memory_equal(&tiles[index], &(Tile){}, sizeof(Tile));
        }
    }
}

TEST(nothing_is_drawn_off_the_canvas_or_outside_the_area)
{
    void (*const drawings[])(Area) = {draw_text,      draw_right, draw_repeated,
                                      draw_paragraph, draw_style, area_clear};
    for (size_t index = 0; index < LENGTH_OF(drawings); index++) {
        for (int x = -REACH; x <= REACH; x++) {
            for (int y = -REACH; y <= REACH; y++) {
                for (int size = -1; size <= 2 * REACH; size++) {
                    assert_stays_inside(drawings[index], (Area){NULL, x, y, size, size / 2});
                }
            }
        }
    }
}

TEST(text_ends_at_the_edge_of_the_canvas)
{
    Canvas canvas = {};
    Area line = canvas_reset(&canvas, WIDTH, HEIGHT);
    line.width += REACH;
    put_text(&line, STYLE_PLAIN, "abcd");
    assert_int_equal(canvas.tiles[1].character, L'b');
    assert_int_equal(canvas.tiles[2].character, symbols()->ellipsis);
    assert_int_equal(canvas.tiles[3].character, L' ');
    canvas_free(&canvas);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_drawn_off_the_canvas_or_outside_the_area),
        cmocka_unit_test(text_ends_at_the_edge_of_the_canvas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
