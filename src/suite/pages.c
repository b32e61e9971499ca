// The files that a review is rendered to, and where they go.
#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/folders.h"
#include "base/replacing.h"
#include "report/case_parts.h"
#include "report/pages.h"
#include "suite/output.h"
#include "suite/results.h"
#include "suite/revisions.h"
#include "suite/telling.h"

#define INDEX "index.html"
#define SUMMARY "summary.md"

static bool remove_if_ours(Session *session, const char *folder, const char *name, const char *mark,
                           Error *error) {
    const char *path = arena_format(session->arena, "%s/%s", folder, name);
    Text text = {0};
    bool is_ours = !file_read_whole(path, &text, error) || !text.length ||
                   memmem(text.bytes, MIN(text.length, MARKED_BYTES), mark, strlen(mark));
    text_release(&text);
    if (is_ours)
        unlink(path);
    return is_ours || error_set(error, ERROR_INVALID,
                                "%s exists and is not Warpgauge's, so it will not be overwritten; "
                                "choose another folder, or remove it",
                                path);
}

bool pages_prepare(Session *session, const char *folder, Error *error) {
    bool ok = folder_make(folder, error) &&
              remove_if_ours(session, folder, INDEX, PAGE_MARK, error) &&
              remove_if_ours(session, folder, SUMMARY, MARKDOWN_MARK, error);
    DIR *listing = ok ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (!fnmatch("change-????????????????.html", entry->d_name, 0))
            remove_if_ours(session, folder, entry->d_name, PAGE_MARK, &(Error){0});
    if (listing)
        closedir(listing);
    return ok;
}

typedef struct {
    Session *session;
    const Review *review;
    Style style;
    const char *location; // of the page in the store, or NULL
} Rendering;

static bool render(FILE *file, const void *context, Error *error) {
    const Rendering *rendering = context;
    Session *session = rendering->session;
    Arena *arena = session->arena;
    const Review *review = rendering->review;
    Document document = {.file = file, .style = rendering->style};
    document_begin(&document, arena_format(arena, "%s: %s", session->suite.name,
                                           revision_name(session, review->after)));
    if (review->before)
        tell_review(session, &document, review);
    if (!review->before || rendering->style == STYLE_HTML) {
        document_heading(
            &document, review->before ? 2 : 1,
            arena_format(arena, "Results of %s", revision_title(session, review->after)));
        tell_results(session, &document, review->after);
    }
    if (rendering->style == STYLE_MARKDOWN && review->verdict == VERDICT_REGRESSION &&
        !review->after->release) {
        document_paragraph(&document, TONE_PLAIN, "If this is intended, run this and commit:");
        document_code(&document, "warpgauge bench accept \"the reason\"");
    }
    if (rendering->style == STYLE_MARKDOWN && rendering->location)
        document_paragraph(&document, TONE_PLAIN,
                           arena_format(arena, "The full report is %s", rendering->location));
    return document_end(&document, error);
}

// For the site's list of pull requests. It has no cases, and merges with a set that has.
static bool put_verdict(Session *session, const Review *review, Error *error) {
    CaseSet set = {0};
    const RunInfo *info = NULL;
    for (uint32_t i = 0; !info && i < session->points.count; i++)
        info = review->after->results[i].store ? &review->after->results[i].set.info : NULL;
    bool ok = true;
    for (uint32_t i = 0; ok && info && i < info->facts.count; i++)
        ok = after_prefix(info->facts.items[i].key, "suite_") ||
             case_set_text(&set, info->facts.items[i].key, info->facts.items[i].value, error);
    ok = ok && case_set_text(&set, "verdict", verdict_names[review->verdict], error) &&
         case_set_text(&set, "baseline", review->before->commit.hash, error) &&
         case_set_number(&set, FACT_RUN_DATE, MAX(time(NULL), case_set_date(&set, FACT_RUN_DATE)),
                         error) &&
         (!info || store_put_results(session->store, review->after->place, &set, error));
    case_set_release(&set);
    return ok;
}

// A part of the suite does not replace the page of the whole.
static const char *name_in_store(Session *session, const Revision *revision) {
    const Request *request = &session->request;
    if (request->read_only)
        return NULL;
    Text name = {0};
    store_page_folder(revision->place, revision->commit.hash, &name);
    if (request->shard_count > 1)
        text_format(&name, "/shard-%u-of-%u", request->shard + 1, request->shard_count);
    else if (session->is_partial && revision->place.shelf == SHELF_RELEASES)
        text_format(&name, "/filtered");
    return text_kept(session->arena, &name);
}

bool pages_write(Session *session, Review *review, const char *folder, bool is_stored,
                 Error *error) {
    Arena *arena = session->arena;
    const char *name = is_stored ? name_in_store(session, review->after) : NULL;
    const char *drafts = session_path(session, "pages");
    Rendering page = {session, review, STYLE_HTML, NULL}, summary = page;
    summary.style = STYLE_MARKDOWN;
    if (name) {
        Text location = {0};
        store_page_location(session->store, arena_format(arena, "%s/" INDEX, name), &location);
        summary.location = text_kept(arena, &location);
    }
    folder_remove(drafts);
    if (!folder_make(drafts, error) ||
        (review->before && !review_explain(session, review, drafts, error)) ||
        !replace_file(arena_format(arena, "%s/" INDEX, drafts), render, &page, error) ||
        !replace_file(arena_format(arena, "%s/" SUMMARY, drafts), render, &summary, error))
        return false;
    const char *all = arena_format(arena, "%s/.", drafts);
    if (folder &&
        !process_check(&(Invocation){.argv = WORDS("cp", "-R", "--", all, folder)}, error))
        return false;
    bool has_verdict =
        review->after->place.shelf == SHELF_PULLS && session->request.shard_count < 2;
    return !name || (store_put_pages(session->store, name, drafts, error) &&
                     (!has_verdict || put_verdict(session, review, error)) &&
                     store_flush(session->store, NULL, error));
}
