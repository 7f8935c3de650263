/* plain_text.h - recovers a program's output from pasted text. Thread-safe. */
#pragma once

/* DOCUMENT, which is a log, Markdown or mail, without transfer encoding, HTML tags and entities,
 * byte-order marks, CRs, no-break spaces, colours, curly quotes and the prefixes that mail, build
 * tools and CI put before each line. Text that only looks like a tag, such as <8 x i16>, and
 * Markdown's fences stay. Owned by the caller. */
char *cg_plain_text(const char *document);
