/* vector_units.h - finds the features or CPUs that give a target a vector unit, by how much they
 * shorten the code for a few operations. */
#pragma once

#include "coordinator/matrix/variants.h"

typedef struct cg_vector_units cg_vector_units_t;

/* For the backend of USUAL. Borrows SEARCH. */
cg_vector_units_t *cg_vector_units_new(cg_variant_search_t *search, cg_variant_t usual);
void cg_vector_units_free(cg_vector_units_t *units);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_vector_units_t, cg_vector_units_free)

/* Adds BASE with its richest vector unit to the search's variants. The first target of each pointer
 * width also gets the lesser units, and a fixed size for scalable registers. */
void cg_vector_units_add(cg_vector_units_t *units, cg_variant_t base, gboolean is_first_of_width);
