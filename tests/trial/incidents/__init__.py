"""Each incident is a function that sets it up on a Stage, and returns its Truth."""

from trial.incidents import containers, cpu, disk, known, memory, network, space

INCIDENTS = [*known.INCIDENTS, *cpu.INCIDENTS, *disk.INCIDENTS, *space.INCIDENTS,
             *memory.INCIDENTS, *network.INCIDENTS, *containers.INCIDENTS]
