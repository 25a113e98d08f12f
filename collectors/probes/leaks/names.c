#include "collectors/probes/leaks/names.h"

#include <sys/param.h>

// Allocators that live beside the C library's put these before the usual names.
static const char *const prefixes[] = {"je_", "_rjem_", "tc_", "mi_", "__libc_"};

// The mangled ones are C++'s new and delete, which some allocators serve without calling malloc.
static const char *const entry_points[ALLOCATOR_RETURN] = {
    [LIKE_MALLOC] = "malloc mallocx zalloc malloc_aligned valloc pvalloc _Znwm _Znam "
                    "_ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t _ZnwmSt11align_val_t "
                    "_ZnamSt11align_val_t",
    [LIKE_CALLOC] = "calloc",
    [LIKE_REALLOC] = "realloc rallocx",
    [LIKE_MEMALIGN] = "memalign aligned_alloc",
    [LIKE_POSIX_MEMALIGN] = "posix_memalign",
    [LIKE_FREE] = "free free_sized free_aligned_sized dallocx sdallocx _ZdlPv _ZdaPv _ZdlPvm "
                  "_ZdaPvm _ZdlPvRKSt9nothrow_t _ZdaPvRKSt9nothrow_t _ZdlPvSt11align_val_t "
                  "_ZdaPvSt11align_val_t _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t",
};

#define GLIBC_FILES "libc.so.6 libc-2.*.so"
#define LINKER_FILES "ld-linux* ld-2.*.so"
#define ALLOCATOR_FILES "libjemalloc* libtcmalloc* libmimalloc*"

static const char wrapper_files[] =
    GLIBC_FILES " " ALLOCATOR_FILES " " LINKER_FILES " ld-musl* libc.so libc.musl* libpthread* "
                "libstdc++* libc++.* libc++abi*";

// What only passes an allocation on, wherever it is linked.
static const char wrappers[] =
    "operator?new* std::* __gnu_cxx::* alloc::* <alloc::* <std::* __rust_* __rdl_* __rustc::* "
    "mmap mmap64 __mmap __mmap64 mremap __mremap syscall reallocarray strdup __strdup strndup "
    "__strndup asprintf vasprintf xmalloc xcalloc xrealloc xstrdup xstrndup zmalloc zcalloc "
    "zrealloc zstrdup zmalloc_usable zcalloc_usable zrealloc_usable ztrymalloc* ztrycalloc* "
    "ztryrealloc* g_malloc g_malloc0 g_realloc g_strdup ngx_alloc ngx_calloc ngx_memalign "
    "CRYPTO_malloc CRYPTO_zalloc CRYPTO_realloc os::malloc os::realloc";

const CollectedHeap go_heap = {"Go", "", "its heap profile (go tool pprof)"};

static const CollectedHeap collected_heaps[] = {
    {"Java", "libjvm.so libj9vm*", "jcmd PID GC.class_histogram"},
    {"Node.js", "node nodejs libnode.so*", "a heap snapshot (node --heapsnapshot-signal)"},
    {"Python", "python python[23] python[23].* libpython[23]*", "tracemalloc or memray"},
    {"Ruby", "ruby ruby[0-9]* libruby*", "ObjectSpace.dump_all"},
    {".NET", "libcoreclr.so", "dotnet-gcdump"},
};

// Without its version and its allocator's prefix.
static Span plain_name(const char *symbol)
{
    Span name = {symbol, strcspn(symbol, "@")};
    for (size_t index = 0; index < LENGTH_OF(prefixes); index++) {
        span_take_prefix(&name, prefixes[index]);
    }
    return name;
}

AllocatorCall allocator_call_named(const char *symbol)
{
    const Span name = plain_name(symbol);
    char word[48] = "";
    // This runs for every symbol of the target, and few get past the first test.
    if (name.length == 0 || name.length >= sizeof word ||
        (strstr(symbol, "alloc") == NULL && strstr(symbol, "align") == NULL &&
         strstr(symbol, "free") == NULL && !span_starts_with(name, "_Zn") &&
         !span_starts_with(name, "_Zd"))) {
        return NO_ALLOCATOR_CALL;
    }
    memcpy(word, name.bytes, name.length);
    for (AllocatorCall call = 0; call < ALLOCATOR_RETURN; call++) {
        if (span_lists(span_of(entry_points[call]), ' ', word)) {
            return call;
        }
    }
    return NO_ALLOCATOR_CALL;
}

bool is_malloc(const char *symbol)
{
    return span_equals(plain_name(symbol), "malloc");
}

bool is_glibc(const char *file_name)
{
    return file_name != NULL && symbol_matches(GLIBC_FILES, file_name);
}

bool is_dynamic_linker(const char *file_name)
{
    return symbol_matches(LINKER_FILES, file_name);
}

static bool is_allocator(const Function *function)
{
    return allocator_call_named(function->symbol) != NO_ALLOCATOR_CALL ||
           (function->object != NULL && symbol_matches(ALLOCATOR_FILES, function->object));
}

// The number of the frame after the allocator's outermost; 0 without one.
static size_t past_allocator(const Site *site)
{
    enum { DEEPEST_ALLOCATOR_FRAME = 32 };
    size_t past = MIN(site->count, (size_t)DEEPEST_ALLOCATOR_FRAME);
    while (past > 0 && !is_allocator(site->frames[past - 1])) {
        past--;
    }
    return past;
}

const Function *site_allocator(const Site *site)
{
    const size_t past = past_allocator(site);
    return past > 0 ? site->frames[past - 1] : NULL;
}

static bool is_wrapper(const Function *function)
{
    return symbol_matches(wrappers, function->symbol) ||
           (function->object != NULL && symbol_matches(wrapper_files, function->object));
}

size_t site_caller(const Site *site)
{
    const size_t first = MIN(past_allocator(site), site->count - 1);
    size_t caller = first;
    while (caller < site->count && is_wrapper(site->frames[caller])) {
        caller++;
    }
    return caller < site->count && site->frames[caller]->kind != FRAME_OF_LABEL ? caller : first;
}

bool sites_make_one_call(const Site *left, const Site *right)
{
    const size_t left_caller = site_caller(left);
    const size_t right_caller = site_caller(right);
    return left_caller > 0 && right_caller > 0 &&
           left->frames[left_caller] == right->frames[right_caller] &&
           left->frames[left_caller - 1] == right->frames[right_caller - 1];
}

const CollectedHeap *collected_heap_of(const char *file_name)
{
    for (size_t index = 0; index < LENGTH_OF(collected_heaps); index++) {
        if (symbol_matches(collected_heaps[index].files, file_name)) {
            return &collected_heaps[index];
        }
    }
    return NULL;
}
