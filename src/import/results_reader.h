// What the readers of result files share. They give up through the escape of the set's arena.
#pragma once

#include "import/csv.h"
#include "import/json_tree.h"
#include "import/results.h"
#include "profile/case_building.h"

// asv's benchmarks.json and machine.json, kept from one file of a folder to the next.
typedef struct {
    Arena arena;
    const char *folder;  // of the results that it is for; NULL before the first
    const char *machine; // or NULL
    LIST(const Node *) benchmarks;
    NameTable places;
} AsvIndex;

typedef struct {
    const char *path;
    bool is_in_folder;
    const volatile sig_atomic_t *interrupted;
    CaseSet *set;
    Arena *arena;  // the set's, which holds the file's bytes too
    Arena scratch; // released after the file
    AsvIndex *asv;
    ResultsFormat format;
    bool is_foreign; // it is no result file at all, as opposed to a broken one

    // Released whatever happens.
    Stream stream;
    Text bytes;
    Row row;
    struct sqlite3 *database;
    struct sqlite3_stmt *statement;
} ResultsReader;

_Noreturn void reader_refuse(ResultsReader *reader, const char *format, ...) PRINTF_LIKE(2, 3);
void reader_remark(ResultsReader *reader, const char *format, ...) PRINTF_LIKE(2, 3);

// A file's content with a NUL after it: unzipped, in UTF-8 and without a byte-order mark.
char *reader_load(ResultsReader *reader, const char *path, Arena *arena, size_t *length);

// Both pass over what is missing: NULL or empty text, or a date that is not positive.
void reader_fact(ResultsReader *reader, const char *key, const char *value);
void reader_date(ResultsReader *reader, const char *key, double seconds);

// A case while it is put together.
typedef struct {
    Case known; // but for what is below
    LIST(Parameter) parameters;
    LIST(CaseValue) values;
} CaseDraft;

typedef LIST(double) Numbers;

void draft_parameter(ResultsReader *reader, CaseDraft *draft, const char *name, const char *value);

// Converts its units, and drops it if it is not finite. Its origin is "measured".
void draft_value(ResultsReader *reader, CaseDraft *draft, CaseValue value);

// A case that has no value to judge counts as failed.
void draft_finish(ResultsReader *reader, CaseDraft *draft);

// The median of the repetitions, which it keeps.
CaseValue value_of_samples(ResultsReader *reader, const char *name, const char *unit,
                           const Numbers *samples);

// For a source that gives only the spread, and how many repetitions there were.
void value_set_spread(CaseValue *value, double spread, double count);

#define IQR_IN_DEVIATIONS 1.349

void asv_read(ResultsReader *reader, const Node *root);
void google_benchmark_read(ResultsReader *reader, const Node *root);
void nvbench_read(ResultsReader *reader, const Node *root);
void pytest_benchmark_read(ResultsReader *reader, const Node *root);
void hyperfine_read(ResultsReader *reader, const Node *root);
void npbench_read(ResultsReader *reader, char *bytes, size_t length);

bool cupy_performance_starts(const char *text);
void cupy_performance_read(ResultsReader *reader, char *text);
bool cupyx_profiler_occurs(const char *text);
void cupyx_profiler_read(ResultsReader *reader, char *text);
