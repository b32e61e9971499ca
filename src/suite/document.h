// Headings, paragraphs and tables, written as plain text, Markdown or HTML. Whatever is passed in
// stays text in each of them.
#pragma once

#include "report/table.h"

typedef enum { STYLE_TEXT, STYLE_MARKDOWN, STYLE_HTML } Style;
typedef enum { TONE_PLAIN, TONE_GOOD, TONE_BAD, TONE_WARN } Tone;

// A Markdown file starts with this, as a page has PAGE_MARK.
#define MARKDOWN_MARK "<!-- Warpgauge -->"

// Start from {.file = ..., .style = ...}.
typedef struct {
    FILE *file;
    Style style;
    bool has_begun, failed;
    const char *layout; // of the open table, as a Table's
    unsigned cells;
    Table table;
} Document;

void document_begin(Document *document, const char *title); // the title is only a page's
bool document_end(Document *document, Error *error);

void document_heading(Document *document, unsigned level, const char *text);
void document_paragraph(Document *document, Tone tone, const char *text);
void document_code(Document *document, const char *text);

// Only a page has it. `name` is that of a file of ours beside it.
void document_link(Document *document, const char *text, const char *name);

// What lies between the two is folded away, where that can be done.
void document_fold(Document *document, const char *summary);
void document_unfold(Document *document);

// The first row holds the headings. Plain text has room for MAX_TABLE_COLUMNS.
void document_table(Document *document, const char *layout);
void document_cell(Document *document, Tone tone, const char *text);
void document_end_table(Document *document);
