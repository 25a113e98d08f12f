#pragma once

#include <stdint.h>

// The inode of this process's pid namespace; 0 for the initial one, whose ids are the kernel's own.
uint32_t own_pid_namespace(void);
