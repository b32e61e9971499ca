#include "suite/document.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "report/pages.h"
#include "report/words.h"

static const char *const tone_names[] = {"plain", "good", "bad", "warn"};

// The colours are those of the other pages.
static const char page_start[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n" PAGE_MARK "\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<style>\n"
    ":root { color-scheme: light dark; --page: #f4f6f9; --surface: #fff; --rule: #dfe4eb;\n"
    "  --text: #18202c; --muted: #566274; --accent: #2160d2;\n"
    "  --good: #136c3a; --bad: #b3261e; --warn: #7d5200; }\n"
    "@media (prefers-color-scheme: dark) { :root { --page: #0e1218; --surface: #171d26;\n"
    "  --rule: #2c3644; --text: #e6ebf2; --muted: #9ba8ba; --accent: #77abff;\n"
    "  --good: #68d59a; --bad: #ff9c94; --warn: #f0c46a; } }\n"
    "body { max-width: 1080px; margin: 0 auto; padding: 16px 20px 48px; background: var(--page);\n"
    "  color: var(--text); font: 14px/1.5 Inter, system-ui, sans-serif; overflow-wrap: anywhere; "
    "}\n"
    "h1 { font-size: 22px; } h2 { margin-top: 28px; font-size: 16px; } a { color: var(--accent); "
    "}\n"
    "pre, .table, p:not(.plain) { padding: 10px 16px; border: 1px solid var(--rule);\n"
    "  border-radius: 10px; background: var(--surface); overflow-x: auto; }\n"
    "pre { font: 12.5px/1.5 ui-monospace, \"DejaVu Sans Mono\", Menlo, monospace; }\n"
    ".table, details { margin: 14px 0; } summary { cursor: pointer; color: var(--muted); }\n"
    "table { width: 100%; border-collapse: collapse; overflow-wrap: normal; }\n"
    "th, td { padding: 6px 10px; text-align: left; } td { border-top: 1px solid var(--rule); }\n"
    "th { color: var(--muted); font-size: 12px; }\n"
    ".r { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }\n"
    ".good { color: var(--good); } .bad { color: var(--bad); } .warn { color: var(--warn); }\n"
    ".good, .bad { font-weight: 600; }\n"
    "</style>\n<title>";

// GitHub would make links of @name, #12 and addresses, and notify people, unless they are split.
static void put_markdown_character(FILE *file, const char *start, const char *at) {
    bool is_inside_word =
        at > start && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
    if (strchr("\\`*[]<>|&~$#", *at) || (*at == '_' && !is_inside_word))
        fputc('\\', file);
    fputc(*at, file);
    bool starts_link = (*at == ':' && at[1] == '/') ||
                       (*at == '.' && at - start >= 3 && !strncasecmp(at - 3, "www", 3));
    if (*at == '@' || *at == '#' || starts_link)
        fputs("&#8203;", file);
}

static void put_html_character(FILE *file, char character) {
    if (strchr("<>&\"", character))
        fprintf(file, "&#%d;", character);
    else
        fputc(character, file);
}

static void put(const Document *document, const char *text, bool is_code) {
    FILE *file = document->file;
    for (const char *at = text; *at; at += MAX(character_length(at), 1)) {
        unsigned length = character_length(at);
        bool is_blank = *at == '\n' || *at == '\t';
        bool is_control = iscntrl((unsigned char)*at) || (*at == '\xc2' && (at[1] & 0xe0) == 0x80);
        if (is_blank)
            fputc(is_code ? *at : ' ', file);
        else if (!length || is_control)
            fputc('?', file);
        else if (length == 1 && document->style == STYLE_HTML)
            put_html_character(file, *at);
        else if (length == 1 && document->style == STYLE_MARKDOWN && !is_code)
            put_markdown_character(file, text, at);
        else
            fwrite(at, 1, length, file);
    }
}

static void start_block(Document *document) {
    if (document->has_begun && document->style != STYLE_HTML)
        fputc('\n', document->file);
    document->has_begun = true;
}

void document_begin(Document *document, const char *title) {
    if (document->style == STYLE_MARKDOWN)
        fputs(MARKDOWN_MARK "\n", document->file);
    if (document->style != STYLE_HTML)
        return;
    fputs(page_start, document->file);
    put(document, title, false);
    fputs("</title>\n", document->file);
}

bool document_end(Document *document, Error *error) {
    if (document->style == STYLE_HTML)
        fputs("</html>\n", document->file);
    return !document->failed || error_no_memory(error);
}

void document_heading(Document *document, unsigned level, const char *text) {
    start_block(document);
    if (document->style == STYLE_HTML)
        fprintf(document->file, "<h%u>", level);
    if (document->style == STYLE_MARKDOWN)
        fprintf(document->file, "%.*s ", (int)level + 1, "######");
    put(document, text, false);
    if (document->style == STYLE_HTML)
        fprintf(document->file, "</h%u>", level);
    fputc('\n', document->file);
}

void document_paragraph(Document *document, Tone tone, const char *text) {
    start_block(document);
    if (document->style == STYLE_HTML)
        fprintf(document->file, "<p class=\"%s\">", tone_names[tone]);
    put(document, text, false);
    fputs(document->style == STYLE_HTML ? "</p>\n" : "\n", document->file);
}

static void put_fence(FILE *file, const char *text) {
    size_t longest = 2;
    for (; (text = strchr(text, '`')); text += strspn(text, "`"))
        longest = MAX(longest, strspn(text, "`"));
    for (size_t i = 0; i <= longest; i++)
        fputc('`', file);
    fputc('\n', file);
}

void document_code(Document *document, const char *text) {
    FILE *file = document->file;
    if (document->style != STYLE_TEXT)
        start_block(document);
    if (document->style == STYLE_MARKDOWN)
        put_fence(file, text);
    fputs(document->style == STYLE_HTML ? "<pre>" : "", file);
    for (const char *line = text, *end = text; *end; line = end + 1) {
        Text copy = {0};
        end = strchrnul(line, '\n');
        text_append(&copy, line, (size_t)(end - line) - (end > line && end[-1] == '\r'));
        // Indented, so that no line of a program's output can be a command to a CI runner.
        fputs(document->style == STYLE_TEXT && copy.length ? "  | " : "", file);
        put(document, text_string(&copy), true);
        fputc('\n', file);
        text_release(&copy);
    }
    fputs(document->style == STYLE_HTML ? "</pre>\n" : "", file);
    if (document->style == STYLE_MARKDOWN)
        put_fence(file, text);
}

void document_link(Document *document, const char *text, const char *name) {
    if (document->style != STYLE_HTML)
        return;
    fprintf(document->file, "<p class=\"plain\"><a href=\"%s\">", name);
    put(document, text, false);
    fputs("</a></p>\n", document->file);
}

void document_fold(Document *document, const char *summary) {
    if (document->style == STYLE_TEXT)
        return;
    start_block(document);
    fputs("<details><summary>", document->file);
    put(&(Document){.file = document->file, .style = STYLE_HTML}, summary, false);
    fputs("</summary>\n", document->file);
}

void document_unfold(Document *document) {
    if (document->style == STYLE_TEXT)
        return;
    start_block(document);
    fputs("</details>\n", document->file);
}

void document_table(Document *document, const char *layout) {
    start_block(document);
    document->layout = layout;
    document->cells = 0;
    document->table = (Table){.layout = layout};
    if (document->style == STYLE_HTML)
        fputs("<div class=\"table\"><table>\n", document->file);
}

static void put_markdown_cell(Document *document, Tone tone, const char *text, unsigned column) {
    FILE *file = document->file;
    const char *stress = tone == TONE_BAD && *text ? "**" : "";
    fprintf(file, "%s %s", column ? "" : "|", stress);
    put(document, text, false);
    fprintf(file, "%s |%s", stress, document->layout[column + 1] ? "" : "\n");
    if (document->cells != strlen(document->layout))
        return;
    for (const char *kind = document->layout; *kind; kind++)
        fputs(*kind == 'r' ? "|--:" : "|---", file);
    fputs("|\n", file);
}

void document_cell(Document *document, Tone tone, const char *text) {
    unsigned columns = (unsigned)strlen(document->layout), column = document->cells++ % columns;
    if (document->style == STYLE_TEXT) {
        table_add(&document->table, text);
    } else if (document->style == STYLE_MARKDOWN) {
        put_markdown_cell(document, tone, text, column);
    } else {
        const char *tag = document->cells <= columns ? "th" : "td";
        fprintf(document->file, "%s<%s class=\"%c %s\">", column ? "" : "<tr>", tag,
                document->layout[column], tone_names[tone]);
        put(document, text, false);
        fprintf(document->file, "</%s>%s", tag, column + 1 < columns ? "" : "</tr>\n");
    }
}

void document_end_table(Document *document) {
    Error error;
    if (document->style == STYLE_TEXT)
        document->failed |= !table_finish(&document->table, document->file, UINT_MAX / 2, &error);
    if (document->style == STYLE_HTML)
        fputs("</table></div>\n", document->file);
}
