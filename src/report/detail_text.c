// A kernel's annotated source, its costliest opcodes, and its activity over time.
#include <math.h>
#include <stdlib.h>

#include "base/decimal.h"
#include "report/findings.h"
#include "report/table.h"
#include "report/words.h"

enum { WIDEST_CODE = 110, LISTED_OPCODES = 6 };

static Words count_or_blank(double count) {
    return count >= 0.5 ? words_count(rint(count)) : (Words){""};
}

static Words share_of_line(const ListingLine *line) {
    return line->share > 0 ? words_percent(line->share) : (Words){""};
}

static Words share_inlined(const ListingLine *line) {
    return line->inlined_share > 0 ? words_percent(line->inlined_share) : (Words){""};
}

static Words instructions(const ListingLine *line) {
    return count_or_blank(line->values.of[DETAIL_WARP_INSTRUCTIONS]);
}

// Only where some are idle.
static Words lanes(const ListingLine *line) {
    const double *of = line->values.of;
    double mean = share_of(of[DETAIL_THREAD_INSTRUCTIONS], of[DETAIL_WARP_INSTRUCTIONS]);
    return count_or_blank(mean < WARP_SIZE - 0.5 ? mean : 0);
}

static Words splits(const ListingLine *line) {
    return count_or_blank(line->values.of[DETAIL_DIVERGENT_BRANCHES]);
}

static Words waste(const ListingLine *line) {
    const double *of = line->values.of;
    return count_or_blank(of[DETAIL_WASTED_LOAD_SECTORS] + of[DETAIL_WASTED_STORE_SECTORS]);
}

static Words conflicts(const ListingLine *line) {
    const double *of = line->values.of;
    return count_or_blank(of[DETAIL_SHARED_BANK_CONFLICTS] + of[DETAIL_GLOBAL_ATOMIC_CONFLICTS]);
}

static Words local_sectors(const ListingLine *line) {
    const double *of = line->values.of;
    return count_or_blank(of[DETAIL_LOCAL_LOAD_SECTORS] + of[DETAIL_LOCAL_STORE_SECTORS]);
}

// As in the line's share, a wait for memory counts where the access is.
static Words main_stall(const ListingLine *line) {
    static const struct {
        DetailMetric stall;
        Words words;
    } stalls[] = {
        {DETAIL_CAUSED_WAITS, {"memory"}},         {DETAIL_STALL_MEMORY_QUEUE, {"memory queue"}},
        {DETAIL_STALL_DEPENDENCY, {"operands"}},   {DETAIL_STALL_MATH_PIPE, {"busy pipe"}},
        {DETAIL_STALL_BARRIER, {"barrier"}},       {DETAIL_STALL_FENCE, {"fence"}},
        {DETAIL_STALL_BRANCH, {"branch"}},         {DETAIL_STALL_SLEEP, {"sleep"}},
        {DETAIL_STALL_NOT_SELECTED, {"its turn"}},
    };
    const double *of = line->values.of;
    size_t most = 0;
    for (size_t i = 1; i < COUNT_OF(stalls); i++)
        most = of[stalls[i].stall] > of[stalls[most].stall] ? i : most;
    return line->share >= 0.02 && of[stalls[most].stall] > 0 ? stalls[most].words : (Words){""};
}

typedef struct {
    const char *heading, *meaning;
    Words (*cell)(const ListingLine *line);
} Column;

static const Column columns[] = {
    {"share", NULL, share_of_line},
    {"inlined", "share of the code inlined there", share_inlined},
    {"instr.", NULL, instructions},
    {"lanes", "active, of 32", lanes},
    {"splits", "divergent branches", splits},
    {"waste", "needless sectors", waste},
    {"conflicts", "of banks or atomics", conflicts},
    {"local", "sectors", local_sectors},
    {"waits for", NULL, main_stall},
};

// Those that some line has something in.
typedef struct {
    const Column *items[COUNT_OF(columns)];
    size_t count;
} Shown;

static Shown columns_shown(const Listing *listing) {
    Shown shown = {0};
    for (const Column *column = columns; column < columns + COUNT_OF(columns); column++)
        for (uint32_t i = 0; i < listing->count; i++)
            if (*column->cell(&listing->items[i]).text) {
                shown.items[shown.count++] = column;
                break;
            }
    return shown;
}

static void add_passage_start(Table *table, const Shown *shown, const char *file) {
    for (size_t i = 0; i < shown->count; i++)
        table_add(table, file ? shown->items[i]->heading : "");
    table_add(table, file ? "line" : "...");
    table_add(table, file ? file : "");
}

static void print_key(FILE *file, const KernelDetail *detail, const Shown *shown) {
    fprintf(file, "\n  share: of %s\n",
            detail->is_timed ? "the time that warps were resident" : "the kernel's work");
    for (size_t i = 0; i < shown->count; i++)
        if (shown->items[i]->meaning)
            fprintf(file, "  %s: %s\n", shown->items[i]->heading, shown->items[i]->meaning);
    if (detail->is_scaled)
        fputs("  These are projected from some of its blocks or launches.\n", file);
    if (!detail->texts.count)
        fputs("  The source could not be read when the profile was made.\n", file);
}

static bool print_listing(const Output *output, const KernelDetail *detail, const Listing *listing,
                          Error *error) {
    _Static_assert(COUNT_OF(columns) + 3 <= MAX_TABLE_COLUMNS, "with a margin, number and text");
    Shown shown = columns_shown(listing);
    char layout[MAX_TABLE_COLUMNS + 1] = "";
    memset(layout, 'r', shown.count + 2);
    layout[shown.count + 2] = 'l';
    Table table = {.layout = layout};
    for (uint32_t i = 0; i < listing->count; i++) {
        const ListingLine *line = &listing->items[i];
        bool starts_file = !i || strcmp(line[-1].where.file, line->where.file);
        // PTX skips lines all the time: its labels and directives.
        if (starts_file || (line->starts_passage && line->text && !detail->is_ptx)) {
            table_add(&table, "");
            add_passage_start(&table, &shown, starts_file ? line->where.file : NULL);
        }
        table_add(&table, "");
        for (size_t column = 0; column < shown.count; column++)
            table_add(&table, shown.items[column]->cell(line).text);
        table_add(&table, decimal_format(line->where.line).text);
        table_add(&table, words_code(line->text ? line->text : "", WIDEST_CODE).text);
    }
    fputc('\n', output->file);
    if (!table_finish(&table, output->file, output->columns, error))
        return false;
    print_key(output->file, detail, &shown);
    return true;
}

static void print_opcodes(FILE *file, const KernelDetail *detail) {
    const DetailOpcode *listed[LISTED_OPCODES + 1];
    double shares[LISTED_OPCODES + 1];
    size_t count = 0;
    for (uint32_t i = 0; i < detail->opcodes.count; i++) {
        double share = listing_share(detail, &detail->opcodes.items[i].values);
        size_t at = count;
        for (; at && shares[at - 1] < share; at--) {
            shares[at] = shares[at - 1];
            listed[at] = listed[at - 1];
        }
        shares[at] = share;
        listed[at] = &detail->opcodes.items[i];
        count = MIN(count + 1, LISTED_OPCODES);
    }
    for (size_t i = 0; i < count; i++) {
        fprintf(file, "%s  %5s  %6s  ", i ? "" : "\n  share  instr.  opcode\n",
                words_percent(shares[i]).text,
                count_or_blank(listed[i]->values.of[DETAIL_WARP_INSTRUCTIONS]).text);
        print_safely(file, listed[i]->name, "");
        fputc('\n', file);
    }
}

typedef enum { CURVE_IPC, CURVE_WARPS, CURVE_L2, CURVE_DRAM, CURVE_POWER, CURVE_COUNT } Curve;

static double curve_at(const ActivitySeries *series, Curve curve, uint32_t index) {
    const ActivityInterval *interval = &series->intervals[index];
    double nanoseconds = interval->end_ns - (index ? interval[-1].end_ns : 0);
    switch (curve) {
    case CURVE_IPC: return share_of(interval->issued, interval->cycles);
    case CURVE_WARPS: return interval->resident_warps;
    case CURVE_L2: return share_of(interval->l2_bytes, nanoseconds);
    case CURVE_DRAM: return share_of(interval->dram_bytes, nanoseconds);
    default: return interval->power_w;
    }
}

static void print_activity(FILE *file, const KernelSummary *kernel) {
    static const char *const names[] = {"issued per cycle", "resident warps", "L2, GB/s",
                                        "DRAM, GB/s", "power, W"};
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    enum { HIGHEST_BAR = COUNT_OF(bars) - 1 };
    const ActivitySeries *series = &kernel->detail.activity;
    if (series->count < 4)
        return;
    fprintf(file, "\n  Over %s launch of %s, each scaled to its peak:\n",
            kernel->launches > 1 ? "its longest" : "the", words_time(series->time_ns).text);
    for (Curve curve = 0; curve < CURVE_COUNT; curve++) {
        double peak = 0;
        for (uint32_t i = 0; i < series->count; i++)
            peak = fmax(peak, curve_at(series, curve, i));
        if (peak <= 0)
            continue;
        fprintf(file, "  %-16s %6s ", names[curve], words_count(peak).text);
        for (uint32_t i = 0; i < series->count; i++)
            fputs(bars[(size_t)ceil(curve_at(series, curve, i) / peak * HIGHEST_BAR)], file);
        fputs("|\n", file);
    }
}

bool detail_as_text(const Output *output, const KernelSummary *kernel, Error *error) {
    if (!kernel->detail.lines.count)
        return true;
    Arena arena = {0};
    Listing listing;
    bool ok = listing_try(&listing, &arena, kernel, error) &&
              print_listing(output, &kernel->detail, &listing, error);
    arena_release(&arena);
    print_opcodes(output->file, &kernel->detail);
    print_activity(output->file, kernel);
    return ok;
}
