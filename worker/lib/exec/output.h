/* output.h - what a compiler printed, in bounded memory. */
#pragma once

#include <glib.h>

typedef struct cg_output cg_output_t;

cg_output_t *cg_output_new(void);
void cg_output_free(cg_output_t *output);

void cg_output_append(cg_output_t *output, const char *data, size_t size);

gboolean cg_output_has_stack(const cg_output_t *output);

/* Removes the last stack dump, and returns it for the caller to own; "" if there is none. */
char *cg_output_take_stack(cg_output_t *output);

/* Empties OUTPUT, and returns its text as valid UTF-8 of at most about 100 kB: its start, its end,
 * and from between them the lines that say what went wrong. */
char *cg_output_take(cg_output_t *output);
