// Findings for people: a line for each at the close of a run, and a paragraph in `show`.
#include "report/findings.h"
#include "report/formats.h"
#include "report/words.h"

enum { BRIEF_FINDINGS = 3, LISTED_FINDINGS = 10, INDENT = 4, WIDEST = 100, NARROWEST = 40 };

void print_source_line(FILE *file, SourceLine where, const char *text, unsigned width) {
    Words place = words_place(where);
    print_safely(file, place.text, "");
    if (text) {
        fputs("  ", file);
        unsigned room = width - MIN(width, character_count(place.text) + 2);
        print_safely(file, words_code(text + strspn(text, " \t"), MAX(room, NARROWEST)).text, "");
    }
    fputc('\n', file);
}

static void print_wrapped(FILE *file, const char *text, unsigned width) {
    while (*text) {
        size_t length = strcspn(text, " ");
        while (text[length] && length + 1 + strcspn(text + length + 1, " ") <= width)
            length += 1 + strcspn(text + length + 1, " ");
        char line[WIDEST * 4];
        snprintf(line, sizeof line, "%.*s", (int)length, text);
        fprintf(file, "%*s", INDENT, "");
        print_safely(file, line, "");
        fputc('\n', file);
        text += length + (text[length] != '\0');
    }
}

static void print_title(FILE *file, const Summary *summary, const Finding *finding) {
    bool is_of_stream = finding->kind == FINDING_LAUNCH_BOUND;
    fprintf(file, "%s%s", finding_info[finding->kind].title, is_of_stream ? ", mostly " : " in ");
    print_safely(file, words_kernel(distinct_name(summary, finding->kernel), 32).text, "");
    if (summary->timed)
        fprintf(file, ": about %s, %s of %s\n", words_time(finding->stake).text,
                words_percent(finding->share).text,
                is_of_stream ? "the stream's time" : "its time");
    else
        fprintf(file, ": %s of its work\n", words_percent(finding->share).text);
}

static void print_briefly(FILE *file, const Summary *summary, const Finding *finding) {
    if (finding->where.file) {
        print_safely(file, words_place(finding->where).text, "");
        fputs(": ", file);
    }
    print_title(file, summary, finding);
}

static void print_fully(const Output *output, const Summary *summary, const Finding *finding,
                        uint32_t rank) {
    FILE *file = output->file;
    unsigned width = MAX(MIN(output->columns, WIDEST), NARROWEST) - INDENT;
    fprintf(file, "\n%2u. ", rank);
    print_title(file, summary, finding);
    if (finding->where.file) {
        fprintf(file, "%*s", INDENT, "");
        print_source_line(file, finding->where, finding->text, width);
    }
    for (const DetailLine *call = finding->caller; call; call = call->caller) {
        static const char inlined[] = "  inlined at ";
        fprintf(file, "%*s%s", INDENT, "", inlined);
        print_source_line(file, call->where, listing_text(&finding->kernel->detail, call->where),
                          width - (unsigned)strlen(inlined));
    }
    print_wrapped(file, finding->evidence, width);
    print_wrapped(file, finding->cure, width);
}

static void print_findings(const Output *output, const Summary *summary, const ProfileView *view,
                           const Findings *findings) {
    // The close of a run leaves out what is trifling beside the whole.
    double least =
        view->brief ? 0.02 * summary_cost(&summary->launch_total.values, summary->timed) : 0;
    uint32_t most = view->brief ? BRIEF_FINDINGS : view->kernel ? UINT32_MAX : LISTED_FINDINGS;
    uint32_t count = 0;
    bool names_ptx = false;
    for (uint32_t i = 0; i < findings->list.count; i++) {
        const Finding *finding = &findings->list.items[i];
        if (!view_includes(view, finding->kernel) || finding->stake < least || ++count > most)
            continue;
        if (count == 1)
            fputs(view->brief ? "\n" : "\nFindings, by what a cure could save\n", output->file);
        names_ptx |= finding->kernel->detail.is_ptx;
        if (view->brief)
            print_briefly(output->file, summary, finding);
        else
            print_fully(output, summary, finding, count);
    }
    if (view->brief)
        return;
    if (count > most)
        fprintf(output->file, "\n%s less at stake; --kernel or --format json has them.\n",
                words_plural(count - most, "more finding has", "more findings have").text);
    if (names_ptx)
        fputs("\nBuild with nvcc's -lineinfo to see lines of source in place of PTX.\n",
              output->file);
}

bool findings_as_text(const Output *output, const Summary *summary, const ProfileView *view,
                      Error *error) {
    Findings findings;
    bool ok = findings_make(&findings, summary, error);
    if (ok)
        print_findings(output, summary, view, &findings);
    findings_release(&findings);
    return ok;
}
