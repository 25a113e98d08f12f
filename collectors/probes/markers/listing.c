#include "collectors/probes/markers/listing.h"

#include "collectors/probes/markers/arguments.h"
#include "collectors/probes/markers/notes.h"
#include "tables/probes/marker.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef HAVE_ELFUTILS

typedef ARRAY_OF(Row *) MarkerRows;

static void add_site(const MarkerSite *site, void *context)
{
    Row *row = row_new(&marker_table, (Key){});
    row_set_string(row, MARKER_PROVIDER, site->provider);
    row_set_string(row, MARKER_NAME, site->name);
    row_set_string(row, MARKER_LOCATIONS, site->arguments);
    Buffer types = {};
    size_t count = 0;
    for (Span rest = span_of(site->arguments), argument; argument_take(&rest, &argument); count++) {
        buffer_printf(&types, "%sarg%zu:", count > 0 ? " " : "", count + 1);
        argument_append_type(&types, argument);
    }
    row_set_text(row, MARKER_ARGUMENTS, buffer_span(&types));
    row_set(row, MARKER_ARGUMENT_COUNT, count);
    buffer_free(&types);
    ARRAY_PUSH((MarkerRows *)context, row);
}

// Sites that compare equal are one marker.
static int compare_sites(const void *left, const void *right)
{
    int order = 0;
    for (ColumnId column = MARKER_PROVIDER; order == 0 && column <= MARKER_ARGUMENTS; column++) {
        order =
            strcmp(row_text(*(Row *const *)left, column), row_text(*(Row *const *)right, column));
    }
    return order;
}

typedef struct MarkerListing {
    ProbeResults *results;
    Table *markers;
} MarkerListing;

static void list_file(const ProgramFile *file, void *context)
{
    const MarkerListing *listing = context;
    MarkerRows sites = {};
    Error error;
    if (!marker_sites_read(file, add_site, &sites, &error)) {
        probe_results_note(listing->results, "%s.", error.message);
    }
    ARRAY_SORT(&sites, compare_sites);
    Row *marker = NULL;
    for (size_t index = 0; index < sites.count; index++) {
        if (marker == NULL || compare_sites(&marker, &sites.items[index]) != 0) {
            marker = table_append(listing->markers);
            for (ColumnId column = 0; column < marker_table.column_count; column++) {
                row_copy_cell(marker, sites.items[index], column);
            }
            row_set_string(marker, MARKER_FILE, file->path);
        }
        row_add(marker, MARKER_SITES, 1);
        row_release(sites.items[index]);
    }
    free(sites.items);
}

static bool exists(const char *path)
{
    OutsideFile file;
    if (!outside_file_find((OutsidePath){path}, &file)) {
        return errno != ENOENT;
    }
    close(file.handle);
    return true;
}

bool markers_list(const ProbeTarget *target, const char *path, ProbeResults *results, Error *error)
{
    MarkerListing listing = {results, probe_results_table(results, &marker_table)};
    FileVisitor visitor = {list_file, &listing};
    bool is_read = false;
    if (path == NULL) {
        is_read = program_files_of_target(target, &visitor, error);
    } else if (exists(path)) {
        is_read = program_files_of_path(path, &visitor, error);
    } else {
        is_read = program_files_of_command(path, &visitor, error);
    }
    if (visitor.missed.length > 0) {
        probe_results_note(results, "Not every library could be read; the first was %s.",
                           buffer_string(&visitor.missed));
    }
    buffer_free(&visitor.missed);
    outside_files_note(results);
    outside_files_end();
    return is_read;
}

#else

bool markers_list(const ProbeTarget *, const char *, ProbeResults *, Error *error)
{
    return fail(error, "markers need elfutils (libelf), and usetop was built without it");
}

#endif
