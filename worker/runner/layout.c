#include "worker/runner/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r\n";

/* The opening quote of the layout's string, if AT starts a layout statement. */
static const char *layout_string(const char *at)
{
    static const char *const tokens[] = {"target", "datalayout", "="};
    for (size_t i = 0; i < sizeof tokens / sizeof *tokens; i++) {
        if (strncmp(at, tokens[i], strlen(tokens[i])) != 0)
            return NULL;
        at += strlen(tokens[i]);
        at += strspn(at, blanks);
    }
    return *at == '"' && strchr(at + 1, '"') ? at : NULL;
}

/* The last statement is the one that counts. */
static const char *find_layout(const char *text)
{
    const char *found = NULL;
    for (const char *at = text; (at = strstr(at, "datalayout")); at++) {
        const char *line = at;
        while (line > text && line[-1] != '\n')
            line--;
        const char *string = layout_string(line + strspn(line, blanks));
        found = string ? string : found;
    }
    return found;
}

bool layout_is_stated(const char *text)
{
    const char *string = find_layout(text);
    return string && string[1] != '"';
}

char *layout_apply(const char *text, size_t *size, const char *layout)
{
    static const char statement[] = "target datalayout = ";
    const char *old = find_layout(text);
    size_t before = old ? (size_t)(old - text) : 0;
    size_t after = old ? (size_t)(strchr(old + 1, '"') + 1 - text) : 0;
    char *copy = malloc(*size + sizeof statement + strlen(layout) + sizeof "\"\" ");
    memcpy(copy, text, before);
    size_t used =
        before + (size_t)sprintf(copy + before, "%s\"%s\" ", old ? "" : statement, layout);
    memcpy(copy + used, text + after, *size - after + 1);
    *size = used + *size - after;
    return copy;
}
