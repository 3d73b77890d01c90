"""Getting slow work done once: keys, caches, executors, jobs, progress and limits."""
