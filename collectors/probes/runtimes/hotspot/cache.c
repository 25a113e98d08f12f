#include "collectors/probes/runtimes/hotspot/cache.h"

#include "base/clock.h"
#include "base/search.h"
#include "collectors/probes/runtimes/hotspot/trust.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_SITES_AND_METHODS = 200000 };

typedef struct JavaSite {
    JavaPlace place;
    size_t count;
    const Function *functions[]; // the outermost first
} JavaSite;

typedef struct JavaBlob {
    VmRange range;
    VmTrust trust;
    KeyMap sites; // by pc, and whether it was interrupted
} JavaBlob;

typedef struct JavaMethod {
    VmTrust trust;
    const Function *function;
    VmRange bytecodes;
    size_t line_count;
    JavaLine lines[];
} JavaMethod;

struct JavaCache {
    const RuntimeHost *host;
    const VmDescription *description;
    ARRAY_OF(JavaBlob *) blobs; // in the order of their addresses, and never overlapping
    VmUnloadings unloadings;
    KeyMap methods;
    VmRange method_addresses;
    size_t added;
};

typedef struct JavaMethodQuery {
    VmDescription description;
    uint64_t method;

    bool is_found;
    uint64_t unloaded_classes;
    VmWitnesses witnesses;
    JavaName name;
    VmRange bytecodes;
    size_t line_count;
    JavaLine lines[MOST_JAVA_LINES];
} JavaMethodQuery;

JavaCache *java_cache_new(const RuntimeHost *host, const VmDescription *description)
{
    JavaCache *cache = NEW(JavaCache);
    *cache = (JavaCache){host, description, .method_addresses.start = UINT64_MAX};
    vm_audit_run(&(VmAudit){}, host, description, &cache->unloadings);
    return cache;
}

static void free_blob(JavaBlob *blob)
{
    key_map_free(&blob->sites, free);
    free(blob);
}

static void forget_all(JavaCache *cache)
{
    while (cache->blobs.count > 0) {
        free_blob(cache->blobs.items[--cache->blobs.count]);
    }
    key_map_free(&cache->methods, free);
    cache->added = 0;
}

void java_cache_free(JavaCache *cache)
{
    if (cache != NULL) {
        forget_all(cache);
        free(cache->blobs.items);
        free(cache);
    }
}

static void make_room(JavaCache *cache)
{
    if (++cache->added > MOST_SITES_AND_METHODS) {
        forget_all(cache);
    }
}

static bool ends_before(const void *blob, const void *address)
{
    return (*(JavaBlob *const *)blob)->range.end <= *(const uint64_t *)address;
}

static size_t blobs_before(const JavaCache *cache, uint64_t address)
{
    return count_before(cache->blobs.items, cache->blobs.count, sizeof(JavaBlob *), &address,
                        ends_before);
}

static JavaBlob *blob_at(const JavaCache *cache, uint64_t address)
{
    const size_t index = blobs_before(cache, address);
    JavaBlob *blob = index < cache->blobs.count ? cache->blobs.items[index] : NULL;
    return blob != NULL && blob->range.start <= address ? blob : NULL;
}

static VmTrust *trust_at(const JavaCache *cache, uint64_t address)
{
    if (vm_range_has(cache->description->code, address)) {
        JavaBlob *blob = blob_at(cache, address);
        return blob != NULL ? &blob->trust : NULL;
    }
    JavaMethod *method = vm_range_has(cache->method_addresses, address)
                             ? key_map_get(&cache->methods, (Key){address})
                             : NULL;
    return method != NULL ? &method->trust : NULL;
}

// Asking the helper costs more than reading, so all else that the stack points to is checked too.
static bool is_unchanged(JavaCache *cache, const Unwinding *thread, VmTrust *trust)
{
    const int64_t taken = vm_time_of(thread);
    if (vm_trust_is_due(trust, taken)) {
        VmAudit audit = {};
        vm_audit_add(&audit, trust, taken);
        uint64_t word = 0;
        for (uint64_t slot = thread->registers.values[REGISTER_STACK];
             unwinding_read(thread, slot, &word); slot += sizeof word) {
            vm_audit_add(&audit, trust_at(cache, word), taken);
        }
        vm_audit_run(&audit, cache->host, cache->description, &cache->unloadings);
    }
    return !trust->has_changed;
}

static JavaBlob *keep_blob(JavaCache *cache, VmRange range, VmTrust trust)
{
    const size_t first = blobs_before(cache, range.start);
    JavaBlob *known = blob_at(cache, range.start);
    if (known != NULL && vm_trust_renew(&known->trust, &trust)) {
        return known;
    }
    size_t past = first;
    for (; past < cache->blobs.count && cache->blobs.items[past]->range.start < range.end; past++) {
        vm_trust_succeed(&trust, &cache->blobs.items[past]->trust);
        free_blob(cache->blobs.items[past]);
    }
    ARRAY_RESERVE(&cache->blobs, cache->blobs.count + 1);
    JavaBlob **blobs = cache->blobs.items;
    memmove(blobs + first + 1, blobs + past, (cache->blobs.count - past) * sizeof(JavaBlob *));
    cache->blobs.count = cache->blobs.count - (past - first) + 1;
    blobs[first] = NEW(JavaBlob);
    *blobs[first] = (JavaBlob){range, trust};
    return blobs[first];
}

static const Function *function_of(const JavaCache *cache, const JavaName *name)
{
    return function_in_source(cache->host->functions, name->source, span_of(name->symbol));
}

static JavaSite *new_site(const JavaCache *cache, const JavaCodeQuery *query)
{
    FunctionSet *functions = cache->host->functions;
    const size_t count = MAX(query->method_count, (size_t)1);
    JavaSite *site = allocate(sizeof *site + count * sizeof(const Function *));
    *site = (JavaSite){query->place, count};
    for (size_t level = 0; level < query->method_count; level++) {
        site->functions[level] = function_at_line(
            functions, function_of(cache, &query->methods[level]), query->lines[level]);
    }
    if (query->method_count == 0) {
        site->functions[0] =
            function_named(functions, FRAME_OF_USER, "[jit]", span_of(query->blob_name));
    }
    return site;
}

static JavaBlob *learn_site(JavaCache *cache, Key key)
{
    make_room(cache);
    JavaCodeQuery query = {*cache->description, key.major, key.minor};
    const int64_t now = clock_monotonic_nanoseconds();
    if (!outside_file_work(&cache->host->memory, java_code_look_up, &query, sizeof query) ||
        !query.is_found) {
        return NULL;
    }
    vm_unloadings_update(&cache->unloadings, query.unloaded_classes);
    const VmTrust trust = {query.witnesses, now, query.place.kind == JAVA_COMPILED ? now : 0};
    JavaBlob *blob = keep_blob(cache, query.place.blob, trust);
    free(key_map_get(&blob->sites, key));
    key_map_put(&blob->sites, key, new_site(cache, &query));
    return blob;
}

bool java_cache_code(JavaCache *cache, const Unwinding *thread, uint64_t pc, bool was_interrupted,
                     JavaPlace *place, Stack *stack)
{
    if (!vm_range_has(cache->description->code, pc)) {
        return false;
    }
    const Key key = {pc, was_interrupted};
    JavaBlob *blob = blob_at(cache, pc);
    if (blob == NULL || key_map_get(&blob->sites, key) == NULL ||
        !is_unchanged(cache, thread, &blob->trust)) {
        blob = learn_site(cache, key);
    }
    if (blob == NULL || !vm_trust_covers(&blob->trust, &cache->unloadings, thread)) {
        return false;
    }
    const JavaSite *site = key_map_get(&blob->sites, key);
    *place = site->place;
    for (size_t level = site->count; stack != NULL && stack_has_room(stack) && level-- > 0;) {
        stack_add(stack, site->functions[level]);
    }
    return true;
}

static void look_up_method(int memory, void *message)
{
    JavaMethodQuery *query = message;
    VmReader reader;
    vm_reader_start(&reader, memory, &query->description);
    query->is_found = java_method_name(&reader, query->method, &query->name, &query->witnesses);
    query->bytecodes = java_method_bytecodes(&reader, query->method);
    query->line_count = java_method_lines(&reader, query->method, query->lines);
    query->unloaded_classes = vm_unloaded_classes(&reader);
}

static JavaMethod *learn_method(JavaCache *cache, uint64_t address)
{
    make_room(cache);
    JavaMethodQuery query = {*cache->description, address};
    const int64_t now = clock_monotonic_nanoseconds();
    if (!outside_file_work(&cache->host->memory, look_up_method, &query, sizeof query) ||
        !query.is_found) {
        return NULL;
    }
    vm_unloadings_update(&cache->unloadings, query.unloaded_classes);
    const size_t line_bytes = query.line_count * sizeof(JavaLine);
    JavaMethod *method = allocate(sizeof *method + line_bytes);
    *method = (JavaMethod){{query.witnesses, now, now, .has_twins = true},
                           function_of(cache, &query.name),
                           query.bytecodes,
                           query.line_count};
    memcpy(method->lines, query.lines, line_bytes);
    JavaMethod *earlier = key_map_get(&cache->methods, (Key){address});
    if (earlier != NULL) {
        vm_trust_succeed(&method->trust, &earlier->trust);
    }
    free(earlier);
    key_map_put(&cache->methods, (Key){address}, method);
    cache->method_addresses = (VmRange){MIN(cache->method_addresses.start, address),
                                        MAX(cache->method_addresses.end, address + 1)};
    return method;
}

bool java_cache_method(JavaCache *cache, const Unwinding *thread, uint64_t address,
                       uint64_t bytecode, Stack *stack)
{
    if (address == 0 || address % sizeof address != 0) {
        return false;
    }
    JavaMethod *method = key_map_get(&cache->methods, (Key){address});
    if (method == NULL || !is_unchanged(cache, thread, &method->trust)) {
        method = learn_method(cache, address);
    }
    if (method == NULL || !vm_trust_covers(&method->trust, &cache->unloadings, thread)) {
        return false;
    }
    if (stack != NULL) {
        const uint32_t line = vm_range_has(method->bytecodes, bytecode)
                                  ? java_line_of(method->lines, method->line_count,
                                                 bytecode - method->bytecodes.start)
                                  : 0;
        stack_add(stack, function_at_line(cache->host->functions, method->function, line));
    }
    return true;
}
