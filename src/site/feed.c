// An Atom feed (RFC 4287) with an entry for each range of commits that made something worse.
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "report/words.h"
#include "site/steps.h"

enum { MOST_ENTRIES = 100, MOST_LINES = 20 };

// XML cannot hold control characters, U+FFFE or U+FFFF, even escaped.
static void print_escaped(FILE *file, const char *text) {
    for (unsigned length; *text; text += MAX(length, 1)) {
        length = character_length(text);
        if (!length || ((uint8_t)*text < ' ' && *text != '\n') ||
            (!strncmp(text, "\xef\xbf", 2) && (uint8_t)text[2] >= 0xbe))
            fputs("\xef\xbf\xbd", file);
        else if (strchr("&<>\"", *text))
            fprintf(file, "&#%d;", *text);
        else
            fwrite(text, 1, length, file);
    }
}

static void print_element(FILE *file, const char *tag, const char *text) {
    fprintf(file, "<%s>", tag);
    print_escaped(file, text);
    fprintf(file, "</%s>\n", tag);
}

// A UUID of version 8, whose bits are ours to choose.
static void print_id(FILE *file, uint64_t seed) {
    uint64_t high = hash_mix(seed, 1), low = hash_mix(seed, 2);
    fprintf(file, "<id>urn:uuid:%08x-%04x-8%03x-8%03x-%012" PRIx64 "</id>\n",
            (unsigned)(high >> 32), (unsigned)(high >> 16 & 0xffff), (unsigned)(high & 0xfff),
            (unsigned)(low >> 52), low & UINT64_C(0xffffffffffff));
}

static void print_updated(FILE *file, int64_t seconds) {
    const int64_t year_10000 = 253402300800;
    char text[32];
    struct tm parts;
    gmtime_r(&(time_t){seconds < 0 || seconds >= year_10000 ? 0 : seconds}, &parts);
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    print_element(file, "updated", text);
}

static void print_link(FILE *file, const Site *site, const char *relation, const char *path) {
    const char *url = site->options.url ? site->options.url : "";
    fprintf(file, "<link rel=\"%s\" href=\"", relation);
    print_escaped(file, url);
    fputs(*url && url[strlen(url) - 1] != '/' ? "/" : "", file);
    print_escaped(file, path);
    fputs("\"/>\n", file);
}

static bool was_worse(const SiteChange *change) {
    return change->state == STATE_REGRESSED || change->state == STATE_RECOVERED;
}

static int64_t date_of(const Commit *commit) {
    return MAX(commit->date, commit->run_date);
}

static void describe_entry(const Site *site, const Range *range, Text *text) {
    uint32_t lines = 0;
    for (uint32_t i = 0; i < range->changes.count; i++) {
        const SiteChange *change = range->changes.items[i];
        if (!was_worse(change) || ++lines > MOST_LINES)
            continue;
        text_format(text, "%s on %s: ", change->of->label,
                    site->targets.items[change->target].label);
        describe_change(change, text);
        text_format(text, "%s\n", change->state == STATE_RECOVERED ? " (since recovered)" : "");
        if (change->causes.count) {
            text_format(text, "    ");
            describe_cause(change->causes.items, text);
            text_format(text, "\n");
        }
    }
    if (lines > MOST_LINES)
        text_format(text, "and %u more\n", lines - MOST_LINES);
}

static bool print_entry(FILE *file, const Site *site, const Range *range, Text *text) {
    const SiteChange *worst = NULL;
    for (uint32_t i = 0; !worst && i < range->changes.count; i++)
        worst = was_worse(range->changes.items[i]) ? range->changes.items[i] : NULL;
    if (!worst)
        return false;
    const Commit *last = &site->commits.items[range->to];
    const char *first = range->from == NO_COMMIT ? "" : site->commits.items[range->from].hash;
    fputs("<entry>\n", file);
    // Drift keeps its identity while it grows.
    print_id(file, hash_text(hash_text(hash_text(1, site->options.name), first),
                             range->is_drift ? "drift" : last->hash));
    text_clear(text);
    text_format(text, "%s %s %s ", worst->of->label,
                worst->stretch ? words_change(change_size(worst)).text : "fails",
                range->is_drift ? "by drift over" : "in");
    describe_range(site, range->from, range->to, text);
    print_element(file, "title", text_string(text));
    print_updated(file, date_of(last));
    text_clear(text);
    text_format(text, INDEX_FILE "#changes/%s/%s", first, last->hash);
    print_link(file, site, "alternate", text_string(text));
    text_clear(text);
    describe_entry(site, range, text);
    print_element(file, "content", text_string(text));
    fputs("</entry>\n", file);
    return true;
}

bool feed_print(FILE *file, const Site *site, Error *error) {
    fputs("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"
          "<feed xmlns=\"http://www.w3.org/2005/Atom\">\n" FEED_MARK "\n",
          file);
    Text text = {0};
    text_format(&text, "Regressions in %s", site->options.name);
    print_element(file, "title", text_string(&text));
    print_id(file, hash_text(1, site->options.name));
    fputs("<author><name>Warpgauge</name></author>\n", file);
    print_link(file, site, "self", FEED_FILE);
    print_link(file, site, "alternate", INDEX_FILE);
    int64_t latest = 0;
    for (uint32_t i = 0; i < site->commits.count; i++)
        latest = MAX(latest, date_of(&site->commits.items[i]));
    print_updated(file, latest);
    for (uint32_t r = 0, entries = 0; r < site->ranges.count && entries < MOST_ENTRIES; r++)
        entries += print_entry(file, site, &site->ranges.items[r], &text);
    fputs("</feed>\n", file);
    bool ok = !text.failed || error_no_memory(error);
    text_release(&text);
    return ok;
}
