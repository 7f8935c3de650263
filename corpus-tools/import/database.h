/* database.h - reads compile_commands.json. */
#pragma once

#include <glib.h>

/* One source file of a project. */
typedef struct {
    char *file, *directory; /* absolute */
    char **command;
    const GPtrArray *readable; /* the paths that its compile may read; borrowed */
    gboolean is_listed;        /* by a database */
    gboolean may_read_file;    /* wherever that is, since no database chose it */
} cg_project_unit_t;

/* COMMAND is taken over. A relative FILE lies in DIRECTORY. */
cg_project_unit_t *cg_project_unit_new(const char *directory, const char *file, char **command);
void cg_project_unit_free(cg_project_unit_t *unit);

/* The units in the database at PATH. Their commands are parsed, never run. Fails with
 * CG_ERROR_INPUT. */
GPtrArray *cg_database_read(const char *path, GError **error);
