#include "collectors/sampler/probes.h"

#include "collectors/sampler/registry.h"
#include "tables/probes/probe.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct RunList {
    ProbeRun *items[MAX_PROBE_REQUESTS]; // in the order of their requests
    size_t count;
} RunList;

struct Probes {
    ProbeAlert alert;
    pthread_mutex_t lock; // guards the rest
    RunList runs;
};

Probes *probes_new(ProbeAlert alert)
{
    Probes *probes = NEW(Probes);
    probes->alert = alert;
    pthread_mutex_init(&probes->lock, NULL);
    return probes;
}

void probes_free(Probes *probes)
{
    pthread_mutex_destroy(&probes->lock);
    free(probes);
}

// NULL if it names only tables that several probes make.
static const Probe *probe_for(const Request *request)
{
    for (size_t index = 0; index < all_probes_count; index++) {
        const Probe *probe = all_probes[index];
        for (size_t place = 0; place < MAX_PROBE_TABLES && probe->tables[place] != NULL; place++) {
            if ((request->tables & table_bit(probe->tables[place])) != 0) {
                return probe;
            }
        }
    }
    return NULL;
}

// Takes the run that serves the request out of the list. NULL if there is none.
static ProbeRun *take_run(RunList *runs, const Request *request)
{
    for (size_t index = 0; index < runs->count; index++) {
        ProbeRun *run = runs->items[index];
        if (request_equals(probe_run_request(run), request)) {
            runs->items[index] = runs->items[--runs->count];
            return run;
        }
    }
    return NULL;
}

void probes_want(Probes *probes, const Wants *wants)
{
    pthread_mutex_lock(&probes->lock);
    RunList unwanted = probes->runs;
    probes->runs.count = 0;
    TableSet taken = 0; // the first table of each probe that has its run
    for (size_t index = 0; index < wants->probe_count; index++) {
        const Request *request = &wants->probes[index];
        const Probe *probe = probe_for(request);
        if (probe == NULL || (taken & table_bit(probe->tables[0])) != 0) {
            continue;
        }
        taken |= table_bit(probe->tables[0]);
        ProbeRun *run = take_run(&unwanted, request);
        run = run != NULL ? run : probe_run_start(probe, request, probes->alert);
        if (request->ends_now) {
            probe_run_end(run);
        }
        probes->runs.items[probes->runs.count++] = run;
    }
    pthread_mutex_unlock(&probes->lock);
    while (unwanted.count > 0) {
        probe_run_drop(unwanted.items[--unwanted.count]);
    }
}

// Where two runs are asked for the same table, such as the notes, the first request gets it.
void probes_read(Probes *probes, Snapshot *snapshot)
{
    pthread_mutex_lock(&probes->lock);
    if (probes->runs.count > 0) {
        Table *table = table_new(&probe_table);
        for (size_t index = 0; index < probes->runs.count; index++) {
            ARRAY_PUSH(&table->rows, probe_run_read(probes->runs.items[index], snapshot));
        }
        ARRAY_SORT(&table->rows, row_pointers_compare);
        snapshot_put(snapshot, table);
    }
    pthread_mutex_unlock(&probes->lock);
}
