// Each line is "START SIZE name" in hexadecimal. A compiler reuses memory, so the latest line for
// an address holds. The file is in the process's own /tmp, under the pid that it knows itself by.
#include "collectors/probes/symbols/jit_symbols.h"

#include "base/clock.h"
#include "collectors/probes/files/outside.h"
#include "collectors/probes/symbols/symbol_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BUCKET_BITS = 12,
    MAX_CODE_BYTES = 4 << 20,
    MAX_BUCKET_ENTRIES = 8 << 20,
    READ_BYTES = 64 << 10, // also the longest line
    REFRESH_MILLISECONDS = 100,
    RETRY_MILLISECONDS = 1, // for an address that is not listed
};

// The indices of the symbols that touch one stretch of addresses, oldest first.
typedef ARRAY_OF(uint32_t) JitBucket;

struct JitSymbols {
    pid_t pid;
    pid_t own_pid;
    uid_t user;
    OutsideFile map; // its handle is -1 until it is found
    uint64_t read_bytes;
    Buffer unread; // the start of a line that is still being written
    int64_t refresh_nanoseconds;
    int64_t retry_nanoseconds;
    SymbolTable table; // in the order of the file
    KeyMap buckets;
    size_t bucket_entries;
};

JitSymbols *jit_symbols_new(pid_t pid)
{
    JitSymbols *jit = NEW(JitSymbols);
    *jit = (JitSymbols){.pid = pid, .own_pid = pid, .user = geteuid(), .map.handle = -1};
    Buffer status = {};
    process_file_read(pid, "status", &status);
    Span ids = {};
    span_find_line(buffer_span(&status), "NSpid:", &ids);
    uint64_t number = 0;
    while (span_take_unsigned(&ids, &number)) {
        jit->own_pid = (pid_t)number;
    }
    if (span_find_number(buffer_span(&status), "Uid:", &number)) {
        jit->user = (uid_t)number;
    }
    buffer_free(&status);
    return jit;
}

void jit_symbols_free(JitSymbols *jit)
{
    if (jit == NULL) {
        return;
    }
    if (jit->map.handle >= 0) {
        close(jit->map.handle);
    }
    buffer_free(&jit->unread);
    symbol_table_free(&jit->table);
    key_map_free(&jit->buckets, array_free);
    free(jit);
}

// Anybody can write to /tmp, so only a plain file of the process's user or of root is believed.
static void find_map(JitSymbols *jit)
{
    char name[32];
    char path[64];
    snprintf(name, sizeof name, "/tmp/perf-%d.map", jit->own_pid);
    snprintf(path, sizeof path, "/proc/%d/root%s", process_living_id(jit->pid), name);
    OutsideFile *map = &jit->map;
    if (outside_file_find((OutsidePath){path, name, .refuses_link = true}, map) &&
        map->status.st_uid != jit->user && map->status.st_uid != 0) {
        close(map->handle);
        map->handle = -1;
    }
}

// Java writes "0x" before its numbers, and Node.js does not.
static void read_line(JitSymbols *jit, Span line)
{
    uint64_t start = 0;
    uint64_t bytes = 0;
    if (!span_take_hex(&line, &start) || !span_take_hex(&line, &bytes) || bytes == 0 ||
        bytes > MAX_CODE_BYTES || jit->bucket_entries > MAX_BUCKET_ENTRIES) {
        return;
    }
    const size_t index = jit->table.symbols.count;
    symbol_table_add(&jit->table, start, bytes, span_trim(line));
    if (jit->table.symbols.count == index) {
        return;
    }
    const uint64_t last = (start + bytes - 1) >> BUCKET_BITS;
    for (Key key = {start >> BUCKET_BITS}; key.major <= last; key.major++) {
        JitBucket *bucket = key_map_get_or_add(&jit->buckets, key, sizeof *bucket);
        ARRAY_PUSH(bucket, (uint32_t)index);
        jit->bucket_entries++;
    }
}

static void read_new_lines(JitSymbols *jit)
{
    Buffer *unread = &jit->unread;
    while (jit->map.handle >= 0 && unread->length < READ_BYTES) {
        const size_t before = unread->length;
        if (!outside_file_read(&jit->map, jit->read_bytes, READ_BYTES, unread) ||
            unread->length == before) {
            return;
        }
        jit->read_bytes += unread->length - before;
        const char *newline = memrchr(unread->bytes, '\n', unread->length);
        const size_t whole = newline != NULL ? (size_t)(newline + 1 - unread->bytes) : 0;
        for (Span lines = {unread->bytes, whole}, line; span_take_line(&lines, &line);) {
            read_line(jit, line);
        }
        unread->length -= whole;
        memmove(unread->bytes, unread->bytes + whole, unread->length);
    }
}

static const Symbol *latest_at(const JitSymbols *jit, uint64_t address)
{
    const JitBucket *bucket = key_map_get(&jit->buckets, (Key){address >> BUCKET_BITS});
    for (size_t place = bucket != NULL ? bucket->count : 0; place-- > 0;) {
        const Symbol *symbol = &jit->table.symbols.items[bucket->items[place]];
        if (address - symbol->start < symbol->bytes) {
            return symbol;
        }
    }
    return NULL;
}

const Function *jit_symbols_find(JitSymbols *jit, FunctionSet *set, uint64_t address)
{
    const int64_t now = clock_monotonic_nanoseconds();
    if (now >= jit->refresh_nanoseconds) {
        jit->refresh_nanoseconds = now + REFRESH_MILLISECONDS * NANOSECONDS_PER_MILLISECOND;
        if (jit->map.handle < 0) {
            find_map(jit);
        }
        read_new_lines(jit);
    }
    const Symbol *symbol = latest_at(jit, address);
    if (symbol == NULL && now >= jit->retry_nanoseconds) {
        jit->retry_nanoseconds = now + RETRY_MILLISECONDS * NANOSECONDS_PER_MILLISECOND;
        read_new_lines(jit);
        symbol = latest_at(jit, address);
    }
    if (symbol == NULL) {
        return NULL;
    }
    return function_named(set, FRAME_OF_USER, "[jit]", span_of(symbol_name(&jit->table, symbol)));
}
