// Each disk, NFS mount and filesystem, and the tasks that read and write most.
#include "tables/disk.h"
#include "tables/filesystem.h"
#include "tables/nfs.h"
#include "tables/system.h"
#include "ui/tui/overlays/table_view.h"
#include "ui/tui/pane/users.h"
#include "ui/tui/widgets/equipment.h"

enum { MOST_FILESYSTEM_LINES = 7 };

typedef struct DiskPane {
    Pane pane;
    SmallTable nfs_mounts;
    SmallTable filesystems;
} DiskPane;

static const GraphPlan graphs[] = {
    {"Traffic", &system_disk_read_bytes_per_s, &system_disk_write_bytes_per_s, {"read", "write"}},
    {"Busiest disk", &system_busiest_disk_pct},
    {"Stalled waiting for I/O", &system_io_pressure_pct},
    {"Requests", &system_disk_requests_per_s},
};

static const FigureLine figures[] = {
    {"All",
     {{"read/s", &system_disk_read_bytes_per_s},
      {"written/s", &system_disk_write_bytes_per_s},
      {"requests/s", &system_disk_requests_per_s},
      {"errors", &system_disk_errors},
      {"iowait", &system_iowait_pct},
      {"blocked", &system_blocked},
      {"all stall", &system_io_full_pressure_pct}}},
};

static bool is_used(const Reading *disk, const void *)
{
    return row_number(disk->now, DISK_READS) > 0 || row_number(disk->now, DISK_WRITES) > 0 ||
           reading_number(disk, &disk_in_flight) > 0;
}

static const Field *const rare_fields[] = {&disk_errors, &disk_mapper_name, &disk_below, NULL};
static const Devices disks = {"Disks", &disk_busy_pct, &disk_io_bytes_per_s, is_used,
                              .rare_fields = rare_fields};

static void show_filesystems(void *, const Input *input)
{
    static const TableViewKind filesystems = {"Filesystems", &filesystem_used_pct,
                                              &filesystem_mount, "No filesystem can be read."};
    table_view_open(input, &filesystems);
}

static const Action actions[] = {
    {"filesystems", "E", "Every filesystem", show_filesystems},
};

static const ActionGroup disk_actions = ACTION_GROUP("Disk", actions);

static void update(Pane *pane, Plan *plan, Area area)
{
    place_graphs(&pane->graphs, &area, plan->scene->window, graphs, LENGTH_OF(graphs));
    pane->layout.figures = place_figures(&area, figures, LENGTH_OF(figures));
    pane_place_devices(pane, plan, &area, &disks, MAX(3, area.height / 3));
    small_table_place(&((DiskPane *)pane)->nfs_mounts, &nfs_table, &area, plan->scene->sample,
                      &plan->wants, MAX(2, area.height / 3));
    SmallTable *filesystems = &((DiskPane *)pane)->filesystems;
    filesystems->order = &filesystem_used_pct;
    small_table_place(filesystems, &filesystem_table, &area, plan->scene->sample, &plan->wants,
                      MIN(area.height / 4, MOST_FILESYSTEM_LINES));
    if (!pane_place_users(pane, plan, area)) {
        pane_place_tasks(pane, plan, area);
    }
}

static void draw(const Pane *pane, const Scene *)
{
    small_table_draw(&((const DiskPane *)pane)->nfs_mounts, "NFS");
    small_table_draw(&((const DiskPane *)pane)->filesystems, "Filesystems");
}

static void free_members(Pane *pane)
{
    list_free(&((DiskPane *)pane)->nfs_mounts.list);
    list_free(&((DiskPane *)pane)->filesystems.list);
}

const PaneKind disk_pane = {&disk_screen,          update,       draw,
                            sizeof(DiskPane),      free_members, &disk_actions,
                            .uses = &disk_use_kind};
