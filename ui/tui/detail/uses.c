// The pages that trace the process: the files that it reads and writes, and its peers.
#include "ui/tui/detail/page.h"

static void place_uses(DetailPage *page, const UseKind *kind, Plan *plan, Area area)
{
    use_list_place(&page->uses, kind, page->process, plan, area);
    if (!area_is_empty(page->uses.list.area)) {
        plan_give_keys(plan, &page->uses.list);
    }
}

static void update_disk(DetailPage *page, Plan *plan, Area area)
{
    place_uses(page, &disk_use_kind, plan, area);
}

static void update_network(DetailPage *page, Plan *plan, Area area)
{
    place_uses(page, &network_use_kind, plan, area);
}

static void draw_uses(const DetailPage *page, Area)
{
    use_list_draw(&page->uses);
}

const PageKind disk_page = {"Disk", update_disk, draw_uses};
const PageKind network_page = {"Network", update_network, draw_uses};
