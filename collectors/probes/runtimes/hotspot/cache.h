// What has been learnt about a JVM's code and methods.
//
// The JVM frees both and uses their addresses again, and a sample is unwound some time after it was
// taken. So whatever names a sample has been seen unchanged since then. If it was first read after
// the sample, and the JVM may have freed something meanwhile, the sample gets no name.
#pragma once

#include "collectors/probes/runtimes/hotspot/code_heap.h"
#include "collectors/probes/runtimes/runtime.h"

typedef struct JavaCache JavaCache;

// Both must outlive it.
JavaCache *java_cache_new(const RuntimeHost *host, const VmDescription *description);
// Takes NULL.
void java_cache_free(JavaCache *cache);

// These are false where nothing certain is known. Unless `stack` is NULL, they add the functions.
bool java_cache_code(JavaCache *cache, const Unwinding *thread, uint64_t pc, bool was_interrupted,
                     JavaPlace *place, Stack *stack);
// An interpreted method, at the line of `bytecode` if that points into its own.
bool java_cache_method(JavaCache *cache, const Unwinding *thread, uint64_t address,
                       uint64_t bytecode, Stack *stack);
