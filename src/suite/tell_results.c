// One revision's results as tables.
#include <math.h>
#include <string.h>

#include "report/case_parts.h"
#include "report/cases.h"
#include "suite/results.h"
#include "suite/revisions.h"
#include "suite/telling.h"

enum { TEXT_COLUMNS = 5, MOST_REASONS = 10 };

const CaseValue *main_value(const Case *of) {
    const CaseValue *value = of->status == CASE_OK ? case_value(of, VALUE_TIME) : NULL;
    for (uint32_t i = 0; of->status == CASE_OK && !value && i < of->value_count; i++)
        value = is_judged(&of->values[i]) ? &of->values[i] : NULL;
    return value;
}

const char *amount_of(Session *session, const CaseValue *value) {
    Text text = {0};
    if (value && (value->origin == ORIGIN_PROJECTED || value->origin == ORIGIN_PREDICTED))
        text_format(&text, "~");
    if (value)
        case_amount(value->value, value->unit, &text);
    return text_kept(session->arena, &text);
}

const char *revision_title(Session *session, const Revision *revision) {
    if (revision->has_changes)
        return arena_format(session->arena, "the working tree, on %.8s", revision->commit.hash);
    return arena_format(session->arena, "%s %s", revision_name(session, revision),
                        revision->commit.subject);
}

void tell_problem(Session *session, Document *document, const char *start, const char *problem) {
    size_t length = strcspn(problem, "\n");
    document_paragraph(document, TONE_WARN,
                       arena_format(session->arena, "%s%.*s%s", start, (int)length, problem,
                                    problem[length] ? ":" : "."));
    if (problem[length])
        document_code(document, problem + length + 1);
}

// ---- Grids of cards ----

// The points that differ only in their card stand together, and share their parameters.
static uint32_t row_length(const Points *points, uint32_t first) {
    uint32_t end = first;
    while (end < points->count && points->items[end].benchmark == points->items[first].benchmark &&
           points->items[end].parameters.items == points->items[first].parameters.items)
        end++;
    return end - first;
}

static bool is_same_case(const Case *a, const Case *b, uint32_t card_keys) {
    bool same = !strcmp(a->benchmark, b->benchmark) && a->parameter_count == b->parameter_count;
    for (uint32_t i = 0; same && i + card_keys < a->parameter_count; i++)
        same = !strcmp(a->parameters[i].name, b->parameters[i].name) &&
               !strcmp(a->parameters[i].value, b->parameters[i].value);
    return same;
}

// The same case on another card, or the failure that stands in its place, or NULL.
static const Case *counterpart(const Point *point, const Result *result, const Case *of) {
    for (uint32_t i = 0; i < result->set.cases.count; i++)
        if (result_failure(result) ||
            is_same_case(&result->set.cases.items[i], of, point->card->changes.count))
            return &result->set.cases.items[i];
    return NULL;
}

double relative_to_first_card(Session *session, const Revision *revision, uint32_t point,
                              const Case *of) {
    const Points *points = &session->points;
    uint32_t first = point;
    while (first && row_length(points, first - 1) > point - first + 1)
        first--;
    const Case *base = points->items[point].card
                           ? counterpart(&points->items[first], &revision->results[first], of)
                           : NULL;
    const CaseValue *value = main_value(of), *unit = base ? main_value(base) : NULL;
    return value && unit && unit->value > 0 ? value->value / unit->value : NAN;
}

// The cases that ran on one list of cards. Each has a line of cells: its name, its value on the
// first card, and its ratio on each.
typedef struct {
    const char *key;
    uint32_t first_point, cards, cases, complete;
    Strings cells;
    double *log_sums; // over the cases that have a ratio on every card
} Grid;

typedef LIST(Grid) Grids;

static Grid *find_grid(Session *session, Grids *grids, uint32_t first, uint32_t cards) {
    Arena *arena = session->arena;
    Strings labels = {0};
    for (uint32_t i = 0; i < cards; i++)
        strings_add(arena, &labels, session->points.items[first + i].card->label);
    const char *key = strings_joined(arena, &labels, "\n");
    for (uint32_t i = 0; i < grids->count; i++)
        if (!strcmp(grids->items[i].key, key))
            return &grids->items[i];
    Grid *grid = LIST_PUSH(arena, *grids);
    *grid = (Grid){key, first, cards, .log_sums = ARENA_NEW(arena, double, cards)};
    // The headings name the GPU only where there are several.
    const Point *points = session->points.items + first;
    bool is_one_gpu = !strcmp(points->card->name, points[cards - 1].card->name);
    strings_add_all(arena, &grid->cells, WORDS("Case", "First"));
    for (uint32_t i = 0; i < cards; i++)
        strings_add(arena, &grid->cells,
                    labels.items[i] + (is_one_gpu ? strlen(points->card->name) + 1 : 0));
    return grid;
}

static void add_case_to_grid(Session *session, const Revision *revision, uint32_t first,
                             const Point *point, const Case *of, Grid *grid) {
    Arena *arena = session->arena;
    const Case *base = counterpart(point, &revision->results[first], of);
    const CaseValue *unit = base ? main_value(base) : NULL;
    strings_add_all(arena, &grid->cells,
                    WORDS(point_case_name(arena, point, of), amount_of(session, unit)));
    double *logs = ARENA_NEW(arena, double, grid->cards);
    bool is_complete = true;
    for (uint32_t i = 0; i < grid->cards; i++) {
        const Case *there = counterpart(point, &revision->results[first + i], of);
        const CaseValue *value = there ? main_value(there) : NULL;
        double ratio = value && unit && unit->value > 0 ? value->value / unit->value : NAN;
        is_complete &= isfinite(logs[i] = log(ratio));
        strings_add(arena, &grid->cells,
                    !isnan(ratio) ? arena_format(arena, "%.3f", ratio)
                    : value       ? amount_of(session, value)
                    : there       ? case_status_names[there->status]
                                  : "-");
    }
    for (uint32_t i = 0; is_complete && i < grid->cards; i++)
        grid->log_sums[i] += logs[i];
    grid->complete += is_complete;
    grid->cases++;
}

static void add_row_to_grid(Session *session, const Revision *revision, uint32_t first,
                            Grid *grid) {
    uint32_t fullest = first; // the card whose cases name the lines
    for (uint32_t i = first; i < first + grid->cards; i++)
        if (revision->results[i].set.cases.count > revision->results[fullest].set.cases.count)
            fullest = i;
    const Point *point = &session->points.items[fullest];
    const CaseSet *set = &revision->results[fullest].set;
    for (uint32_t i = 0; i < set->cases.count; i++)
        if (session_shows_case(session, point, &set->cases.items[i]))
            add_case_to_grid(session, revision, first, point, &set->cases.items[i], grid);
}

// The longer side runs down the page, and plain text goes on in a second table what does not fit.
static void tell_grid(Session *session, Document *document, Grid *grid) {
    Arena *arena = session->arena;
    uint32_t width = grid->cards + 2, height = grid->cases + 1;
    if (grid->complete > 1) {
        strings_add_all(arena, &grid->cells, WORDS("Geometric mean", ""));
        for (uint32_t i = 0; i < grid->cards; i++)
            strings_add(arena, &grid->cells,
                        arena_format(arena, "%.3f", exp(grid->log_sums[i] / grid->complete)));
        height++;
    }
    bool is_turned = grid->cards > 3 && grid->cards > grid->cases;
    uint32_t rows = is_turned ? width : height, columns = is_turned ? height : width;
    grid->cells.items[0] = is_turned ? "GPU" : "Case";
    grid->cells.items[1] = "1.000 is";
    document_paragraph(document, TONE_PLAIN,
                       arena_format(arena, "Relative to %s:",
                                    session->points.items[grid->first_point].card->label));
    uint32_t most = document->style == STYLE_TEXT ? TEXT_COLUMNS : columns;
    for (uint32_t first = 1; first < columns; first += most) {
        uint32_t count = MIN(most, columns - first);
        char *layout = memset(ARENA_NEW(arena, char, count + 2), 'r', count + 1);
        *layout = 'l';
        document_table(document, layout);
        for (uint32_t row = 0; row < rows; row++)
            for (uint32_t i = 0; i <= count; i++) {
                uint32_t column = i ? first + i - 1 : 0;
                uint32_t cell = is_turned ? column * width + row : row * width + column;
                document_cell(document, TONE_PLAIN, grid->cells.items[cell]);
            }
        document_end_table(document);
    }
}

// ---- Cases on one card, or none ----

static void add_plain_rows(Session *session, const Point *point, const CaseSet *set,
                           Strings *cells) {
    Arena *arena = session->arena;
    for (uint32_t i = 0; i < set->cases.count; i++) {
        const Case *of = &set->cases.items[i];
        const CaseValue *value = main_value(of);
        if (!session_shows_case(session, point, of))
            continue;
        const char *amount = value ? amount_of(session, value) : case_status_names[of->status];
        const char *origin = value ? origin_names[value->origin] : "";
        if (value && strcmp(value->name, VALUE_TIME) != 0)
            origin = arena_format(arena, "%s, %s", value->name, origin);
        strings_add_all(arena, cells,
                        WORDS(point_case_label(arena, point, of), amount,
                              amount_of(session, case_value(of, VALUE_ENERGY)),
                              amount_of(session, case_value(of, VALUE_PEAK_MEMORY)), origin));
    }
}

static void tell_failures(Session *session, Document *document, const Revision *revision) {
    Strings told = {0};
    for (uint32_t i = 0; i < session->points.count; i++) {
        const Result *result = &revision->results[i];
        for (uint32_t c = 0; c < result->set.cases.count && told.count < MOST_REASONS; c++) {
            const Case *of = &result->set.cases.items[c];
            if (of->status == CASE_OK || of->status == CASE_SKIPPED || !of->reason ||
                strings_have(&told, of->reason))
                continue;
            strings_add(session->arena, &told, of->reason);
            const char *whose =
                same_text(result_failure(result), FAILED_TO_BUILD)
                    ? revision_name(session, revision)
                    : point_case_label(session->arena, &session->points.items[i], of);
            tell_problem(session, document, arena_format(session->arena, "Failed: %s: ", whose),
                         of->reason);
        }
    }
}

void tell_results(Session *session, Document *document, const Revision *revision) {
    Grids grids = {0};
    Strings cells = {0};
    for (uint32_t first = 0, cards; first < session->points.count; first += cards) {
        cards = row_length(&session->points, first);
        if (cards > 1)
            add_row_to_grid(session, revision, first, find_grid(session, &grids, first, cards));
        else
            add_plain_rows(session, &session->points.items[first], &revision->results[first].set,
                           &cells);
    }
    if (cells.count) {
        static const char *const headings[] = {"Case", "Time", "Energy", "Peak memory", ""};
        document_table(document, "lrrrl");
        for (size_t i = 0; i < COUNT_OF(headings); i++)
            document_cell(document, TONE_PLAIN, headings[i]);
        for (uint32_t i = 0; i < cells.count; i++)
            document_cell(document, TONE_PLAIN, cells.items[i]);
        document_end_table(document);
    }
    for (uint32_t i = 0; i < grids.count; i++)
        if (grids.items[i].cases)
            tell_grid(session, document, &grids.items[i]);
    tell_failures(session, document, revision);
}
