/* A program of wide.c as text: a line that starts with "program", and one for each step. Each line is a word
 * and some KEY=VALUE. A key that is left out is 0, or the first of its choices. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline const char* value_in(const char* line, const char* key) {
    char wanted[40];
    snprintf(wanted, sizeof wanted, " %s=", key);
    const char* const found = strstr(line, wanted);
    return found != NULL ? found + strlen(wanted) : "";
}

static inline long number(const char* line, const char* key) { return strtol(value_in(line, key), NULL, 10); }

static inline int begins_with(const char* text, const char* word) {
    return strncmp(text, word, strlen(word)) == 0 && strchr(" \n", text[strlen(word)]) != NULL;
}

static inline int is(const char* line, const char* key, const char* word) {
    return begins_with(value_in(line, key), word);
}
