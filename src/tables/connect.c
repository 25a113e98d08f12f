#include "tables/connect.h"

#include "tables/birth.h"
#include "tables/define.h"

DEFINE_TABLE(connect, CONNECT_COLUMNS, CONNECT_FIELDS,
             .help = "How TCP connects end, by process and peer.", .source = "BPF, sock_diag",
             .expensive = true, .sparse = true, .falls_when_remade = true,
             .starts_from_zero = is_always_born_at_zero);
