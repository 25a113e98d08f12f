#include "ui/tui/screens/registry.h"

#define ALL_PANES(PANE) \
    PANE(overview)      \
    PANE(cpu)           \
    PANE(memory)        \
    PANE(disk)          \
    PANE(network)       \
    PANE(checklist)     \
    PANE(irq)           \
    PANE(threads)       \
    PANE(cgroups)       \
    PANE(gpu)

#define DECLARATION(name) extern const PaneKind name##_pane;
ALL_PANES(DECLARATION)

#define ADDRESS(name) &name##_pane,
const PaneKind *const all_pane_kinds[] = {ALL_PANES(ADDRESS)};
const size_t all_pane_kinds_count = LENGTH_OF(all_pane_kinds);
