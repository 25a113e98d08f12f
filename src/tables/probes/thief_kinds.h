// The choices in the thieves' tables, apart from them so that a BPF program can include this.
#pragma once

typedef enum ThiefKind {
    THIEF_IS_TASK,
    THIEF_IS_IRQ,
    THIEF_IS_SOFTIRQ,
} ThiefKind;

typedef enum SpellKind {
    SPELL_ON_CPU,
    SPELL_OFF_CPU,
    SPELL_WAITING, // the part of a spell off the CPU in which the thread is runnable
    SPELL_KINDS
} SpellKind;
