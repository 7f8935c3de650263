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

/* Adds a newly warmed target machine to the snapshot. Creating a subtarget also changes some of
 * LLVM's global options, which other backends read. Those changes are undone and saved in *CHANGES,
 * for this machine's jobs only. False if there are too many. */
bool snapshot_keep_machine(changes_t *changes);

/* Makes a machine's saved changes again. It is safe after a parse, which changes none of them. */
void snapshot_apply(changes_t changes);

/* A job writes to most pages of its pipeline, so catching each write would be slow. The pipeline is
 * copied whole instead, and copied back before each use. */
void snapshot_keep_pipeline(range_t range);
void snapshot_use_pipeline(range_t range);

/* Returns to the snapshot, and empties the job's heap. */
void snapshot_restore(void);

/* Remembers the present state, job heap included, until the next snapshot_restore(). False if it
 * is too large to be worth copying. */
bool snapshot_mark(void);
void snapshot_restore_mark(void);

/* In the midst of a job: what is written to protected memory between these two is undone. */
void snapshot_begin_aside(void);
void snapshot_end_aside(void);
