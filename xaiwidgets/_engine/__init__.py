"""Getting slow work done once: keys, caches, chunks, executors and progress."""
