/* harness.h - runs tests that take over their process's memory. */
#pragma once

#include <glib.h>
#include <stddef.h>

#define MIB ((size_t)1 << 20)

/* Adds a test that has a process to itself. */
void add_isolated_test(const char *path, void (*test)(void));

/* Adds a test whose process must die, having printed what matches the glob pattern MESSAGE. */
void add_fatal_test(const char *path, void (*test)(void), const char *message);

/* The same numbers on every run. GLib's generator would not do: a snapshot rewinds it. */
size_t random_below(size_t bound);
void seed_random(unsigned seed);
