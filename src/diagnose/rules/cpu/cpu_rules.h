// The rules about the CPUs, a file for each trouble. cpu.c runs them, causes before symptoms.
#pragma once

#include "diagnose/rules/rules.h"
#include "diagnose/scheduling/bystanders.h"
#include "diagnose/scheduling/hotspots.h"

// Tasks that take turns, as under one lock, use no more than this together.
constexpr double MOST_SERIAL_PCT = 130;

typedef enum CpuLoad { LOAD_LIGHT, LOAD_FULL, LOAD_EXCESSIVE } CpuLoad;

void judge_steal(const Inquiry *inquiry);
void judge_interrupts(const Inquiry *inquiry);
void judge_clock(const Inquiry *inquiry);
void judge_quotas(const Inquiry *inquiry);
void judge_bursts(const Inquiry *inquiry);
// Notes in `contention` whom it finds starved.
void judge_starvation(Contention *contention);
void judge_pinning(const Contention *contention);
CpuLoad judge_saturation(const Contention *contention);
void judge_forks(const Inquiry *inquiry, CpuLoad load);
void judge_kernel_time(const Inquiry *inquiry);
void judge_servers(const Inquiry *inquiry);
void judge_hot_threads(const Inquiry *inquiry);

// As blame_for_share, but it names nobody with a small share.
void blame_if_much(Finding *finding, Tally *users, const char *what);
// Names those that load a cgroup or, with NULL, the machine.
void blame_cpu_users(const Contention *contention, Finding *finding, const Reading *cgroup);
// Names as victims the busy processes on a CPU or, with NULL, on any.
void name_busy_victims(const Inquiry *inquiry, Finding *finding, const Reading *cpu);

// "The CPUs", or "The host's CPUs" from inside a container.
const char *cpus_called(const Sample *sample);
// "CPU 3"
Phrase cpu_called(uint64_t number);
