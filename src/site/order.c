// Puts the measured commits in order: git's where it knows them, and otherwise by date.
#include <stdlib.h>
#include <string.h>

#include "base/git.h"
#include "report/words.h"
#include "site/steps.h"

typedef struct {
    const char *hash, *parents, *subject;
    int64_t date;
    uint32_t anchor; // the depth of its latest ancestor on the branch, counted from 1
    bool is_on_line;
} Known;

typedef struct {
    LIST(Known) commits; // parents before children
    NameTable places;
    LIST(const Known *) line; // the first parents, latest first
} Graph;

// Commits are sorted by these members in turn.
typedef struct {
    int64_t anchor, date, generation;
    uint32_t commit;
} Rank;

static Known *known_at(const Graph *graph, const char *hashes) {
    uint32_t place = names_find(&graph->places, hashes, strcspn(hashes, " "));
    return place == NAME_MISSING ? NULL : &graph->commits.items[place];
}

static const char *next_word(const char *words) {
    words += strcspn(words, " ");
    return words + (*words == ' ');
}

static void read_graph(Site *site, const char *tip, Graph *graph) {
    Arena *arena = &site->scratch;
    char *rest = git_ask(site->options.repository,
                         WORDS("log", "--topo-order", "--reverse", "--no-show-signature",
                               "--encoding=UTF-8", "--format=%H,%P,%ct,%s", "--all", tip, "--"),
                         arena, site_error(site));
    site_require(site, rest);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *hash = strsep(&line, ","), *parents = strsep(&line, ",");
        const char *date = strsep(&line, ",");
        if (!line)
            continue;
        names_put(&graph->places, arena, hash, strlen(hash), graph->commits.count);
        *LIST_PUSH(arena, graph->commits) =
            (Known){.hash = hash, parents, line, strtoll(date, NULL, 10)};
    }
    for (Known *each = known_at(graph, tip); each; each = known_at(graph, each->parents)) {
        each->is_on_line = true;
        *LIST_PUSH(arena, graph->line) = each;
    }
    for (uint32_t i = 0; i < graph->commits.count; i++) {
        Known *each = &graph->commits.items[i];
        for (const char *parents = each->parents; *parents; parents = next_word(parents)) {
            const Known *parent = known_at(graph, parents);
            if (parent)
                each->anchor = MAX(each->anchor, parent->anchor);
        }
        each->anchor += each->is_on_line;
    }
}

// A job's checkout often has the base branch only as the remote's, which may also be the newer.
static const char *find_tip(Site *site) {
    const SiteOptions *options = &site->options;
    const char *base = options->suite ? options->suite->base : NULL;
    const char *names[] = {base, base ? arena_format(&site->scratch, "origin/%s", base) : NULL};
    GitCommit tip = {0}, other;
    Error ignored;
    site->branch = options->branch;
    if (options->branch)
        site_require(site, git_commit(options->repository, options->branch, &site->scratch, &tip,
                                      site_error(site)));
    for (size_t i = 0; !options->branch && base && i < COUNT_OF(names); i++)
        if (git_commit(options->repository, names[i], &site->scratch, &other, &ignored) &&
            (!tip.hash || other.time > tip.time)) {
            tip = other;
            site->branch = base;
        }
    if (tip.hash)
        return tip.hash;
    const char *current = git_ask(options->repository, WORDS("rev-parse", "--abbrev-ref", "HEAD"),
                                  &site->arena, &ignored);
    site->branch = current;
    return current && git_commit(options->repository, "HEAD", &site->scratch, &tip, &ignored)
               ? tip.hash
               : NULL;
}

static void mark_releases(Site *site, const NameTable *measured) {
    const Suite *suite = site->options.suite;
    GitTags tags;
    site_require(site, git_tags(site->options.repository, suite ? suite->releases : "*",
                                &site->scratch, &tags, site_error(site)));
    for (uint32_t i = tags.count; i--;) {
        uint32_t place = names_find(measured, tags.items[i].hash, strlen(tags.items[i].hash));
        if (place != NAME_MISSING && !site->commits.items[place].release)
            site->commits.items[place].release = arena_copy(&site->arena, tags.items[i].name);
    }
}

// A commit that git lacks lies beyond a shallow clone, or else was rewritten.
static int64_t anchor_by_date(const Graph *graph, Commit *commit) {
    uint32_t later = 0;
    while (later < graph->line.count && graph->line.items[later]->date > commit->date)
        later++;
    if (later + 1 == graph->line.count && graph->line.items[later]->date == commit->date)
        later++;
    commit->is_off_line = later && later < graph->line.count;
    return 2 * (int64_t)(graph->line.count - later) + 1;
}

static void rank_by_git(Site *site, const NameTable *measured, Rank *ranks) {
    Graph graph = {0};
    const char *tip = site->options.repository ? find_tip(site) : NULL;
    if (tip)
        read_graph(site, tip, &graph);
    uint32_t known_count = 0, off_line = 0;
    for (uint32_t i = 0; i < site->commits.count; i++)
        known_count += known_at(&graph, site->commits.items[i].hash) != NULL;
    if (!known_count) {
        site->branch = NULL;
        return;
    }
    for (uint32_t i = 0; i < site->commits.count; i++) {
        Commit *commit = &site->commits.items[i];
        const Known *known = known_at(&graph, commit->hash);
        if (known) {
            commit->subject = arena_copy(&site->arena, known->subject);
            commit->date = known->date;
            commit->is_off_line = !known->is_on_line;
            commit->depth = known->is_on_line ? known->anchor : NO_COMMIT;
            ranks[i] = (Rank){2 * (int64_t)known->anchor + commit->is_off_line, 0,
                              known - graph.commits.items, i};
        } else {
            ranks[i].anchor = anchor_by_date(&graph, commit);
        }
        off_line += commit->is_off_line;
    }
    mark_releases(site, measured);
    if (off_line && off_line * 2 <= site->commits.count)
        *LIST_PUSH(&site->arena, site->warnings) = arena_format(
            &site->arena,
            "%s not among the first parents of %s, and so drawn but not judged; --branch follows "
            "another",
            words_plural(off_line, "measured commit is", "measured commits are").text,
            site->branch);
}

static int by_rank(const void *a, const void *b) {
    const Rank *left = a, *right = b;
    if (left->anchor != right->anchor)
        return left->anchor < right->anchor ? -1 : 1;
    if (left->date != right->date)
        return left->date < right->date ? -1 : 1;
    if (left->generation != right->generation)
        return left->generation < right->generation ? -1 : 1;
    return (left->commit > right->commit) - (left->commit < right->commit);
}

// Dates tie and clocks err, so a commit also comes after its first parent, where that is recorded.
static void rank_by_date(Site *site, const NameTable *measured, Rank *ranks) {
    uint32_t count = site->commits.count, *chain = ARENA_NEW(&site->scratch, uint32_t, count);
    bool *is_seen = ARENA_NEW(&site->scratch, bool, count);
    for (uint32_t i = 0; i < count; i++) {
        Commit *commit = &site->commits.items[i];
        commit->date = commit->date ? commit->date : commit->run_date;
        ranks[i] = (Rank){0, commit->date, 0, i};
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t length = 0, at = i;
        while (at != NAME_MISSING && !is_seen[at]) {
            is_seen[chain[length++] = at] = true;
            const char *parents = site->commits.items[at].parents;
            at = parents ? names_find(measured, parents, strcspn(parents, " ")) : NAME_MISSING;
        }
        for (; length; at = chain[--length])
            if (at != NAME_MISSING) {
                Rank *rank = &ranks[chain[length - 1]];
                rank->date = MAX(rank->date, ranks[at].date);
                rank->generation = ranks[at].generation + 1;
            }
    }
}

const uint32_t *order_commits(Site *site) {
    uint32_t count = site->commits.count;
    NameTable measured = {0};
    for (uint32_t i = 0; i < count; i++) {
        const char *hash = site->commits.items[i].hash;
        names_put(&measured, &site->scratch, hash, strlen(hash), i);
    }
    Rank *ranks = ARENA_NEW(&site->scratch, Rank, count);
    rank_by_date(site, &measured, ranks);
    rank_by_git(site, &measured, ranks);
    qsort(ranks, count, sizeof *ranks, by_rank);
    uint32_t *places = ARENA_NEW(&site->arena, uint32_t, count);
    Commit *ordered = ARENA_NEW(&site->arena, Commit, count);
    for (uint32_t i = 0; i < count; i++) {
        ordered[i] = site->commits.items[ranks[i].commit];
        places[ranks[i].commit] = i;
        site->stamp = hash_text(site->stamp, ordered[i].hash);
    }
    site->commits.items = ordered;
    site->commits.capacity = count;
    site_clear_scratch(site);
    return places;
}

uint32_t range_length(const Site *site, uint32_t from, uint32_t to) {
    if (from == NO_COMMIT)
        return 0;
    const Commit *first = &site->commits.items[from], *last = &site->commits.items[to];
    if (first->depth != NO_COMMIT && last->depth != NO_COMMIT)
        return last->depth - first->depth;
    size_t length = strlen(first->hash);
    return last->parents && strcspn(last->parents, " ") == length &&
           !strncmp(last->parents, first->hash, length);
}
