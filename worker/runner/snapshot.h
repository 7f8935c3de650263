/* snapshot.h - undoes a job, however it ended, so that each one starts from the same memory.
 *
 * The libraries' variables and the lasting and machines' heaps are write-protected. A page is
 * copied when it is first written, and copied back after the job. The runner's own variables are
 * not covered. */
#pragma once

#include "worker/runner/heap.h"

/* Takes the first snapshot. Every library must be loaded. */
bool snapshot_init(void);

/* For the fault handler: true if ADDRESS was only protected, and can now be written. */
bool snapshot_note_write(void *address);

/* What warming one machine did to the libraries' variables and the lasting heap. */
typedef struct {
    size_t first, end;
} changes_t;

/* Adds what the machines' heap has grown by to the snapshot. Other changes stay out of it, as a
 * backend sets options that others read: they go to *CHANGES, or if thread-local, are dropped.
 * False if they are too many. */
bool snapshot_keep_machine(changes_t *changes);

/* May follow a parse, which keeps its state in its context; the globals that parsing does make are
 * in the snapshot already. */
void snapshot_apply(changes_t changes);

/* A job writes all over its pipeline, so that is not protected but kept as a copy, which is
 * put back before each use. */
void snapshot_keep_pipeline(range_t range);
void snapshot_use_pipeline(range_t range);

/* Returns to the snapshot, and empties the job's heap. */
void snapshot_restore(void);

/* Remembers the present state, job heap included, until the next snapshot_restore(). False if it
 * is too large to be worth copying. */
bool snapshot_mark(void);
void snapshot_restore_mark(void);
