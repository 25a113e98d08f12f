// What the rules about GPUs share.
#pragma once

#include "diagnose/rules/rules.h"
#include "tables/gpu.h"

void judge_gpu_errors(const Inquiry *inquiry, const Reading *gpu);
void judge_gpu_messages(const Inquiry *inquiry);
void judge_gpu_starvation(const Inquiry *inquiry, const Reading *gpu);

// Charges each process on that GPU with a field of gpu_user.
Tally tally_gpu_users(const Reading *gpu, const Field *field);
// Adds them all as victims.
void name_gpu_users(Finding *finding, const Reading *gpu);
