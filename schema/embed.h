#pragma once

/* Defines `name` as the terminated text of a file, whose path is relative to the repository. */
#define EMBED_TEXT(name, path)                                                                \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection\n"); \
    extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT(bugprone-macro-parentheses) */
