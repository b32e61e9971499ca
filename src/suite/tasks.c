#include "suite/tasks.h"

#include <string.h>

#include "suite/campaign.h"
#include "suite/output.h"
#include "suite/results.h"
#include "suite/revisions.h"

static bool was_built(const Session *session, const Revision *revision) {
    for (uint32_t i = 0; i < session->points.count; i++)
        if (revision->results[i].store &&
            !same_text(result_failure(&revision->results[i]), FAILED_TO_BUILD))
            return true;
    return false;
}

static bool wants_any(const Session *session, const Revision *revision) {
    for (uint32_t i = 0; i < session->points.count; i++)
        if (revision->results[i].is_wanted)
            return true;
    return false;
}

// A release's page compares it with the release before, if that was measured.
static bool write_release_page(Session *session, const Revision *release, Error *error) {
    Revision *previous = NULL;
    const GitTag *tags = session->releases.items;
    for (uint32_t i = 1; i < session->releases.count; i++) {
        if (strcmp(tags[i].name, release->release) != 0)
            continue;
        while (i && !strcmp(tags[i - 1].hash, release->commit.hash))
            i--;
        if (i && (!(previous = revision_named(session, tags[i - 1].hash, error)) ||
                  !results_find(session, &(Revisions){&previous, 1, 1}, error)))
            return false;
        break;
    }
    Review review = {.after = release};
    if (previous && was_built(session, previous) &&
        !review_make(session, previous, release, NULL, NULL, &review, error))
        return false;
    review.relation = "the release before";
    return pages_write(session, &review, NULL, true, error);
}

static bool is_kept_release(const Session *session, const Revision *revision) {
    return revision->place.shelf == SHELF_RELEASES && revision->is_kept &&
           !session->request.read_only && wants_any(session, revision);
}

bool survey_run(Session *session, const Revisions *revisions, Review **reviews, Error *error) {
    revisions_shard(session, revisions, true);
    if (!campaign_run(session, revisions, false, error))
        return false;
    *reviews = ARENA_NEW(session->arena, Review, revisions->count);
    const Revision *before = NULL;
    for (uint32_t i = 0; i < revisions->count; i++) {
        const Revision *revision = revisions->items[i];
        Review *review = &(*reviews)[i];
        if (before && wants_any(session, revision) &&
            (!review_make(session, before, revision, NULL, NULL, review, error) ||
             !review_explain(session, review, NULL, error)))
            return false;
        if (is_kept_release(session, revision) && !write_release_page(session, revision, error))
            return false;
        // Another shard's commit that is not measured yet leaves nothing to compare with.
        if (was_built(session, revision))
            before = revision;
        else if (!wants_any(session, revision))
            before = NULL;
    }
    return true;
}

static Revision *find_head(Session *session, const Check *request, Error *error) {
    if (!request->pull)
        return revision_of_working_tree(session, request->folder, true, error);
    bool has_changes;
    Revision *head = revision_named(session, "HEAD", error);
    if (!head || !git_has_changes(session->root, &has_changes, error))
        return NULL;
    if (has_changes)
        session->request.say("warning: --pull judges HEAD, without the uncommitted changes");
    head->place = (StorePlace){SHELF_PULLS, request->pull};
    return head;
}

// Both sides are built by today's suite, so a flag that is changed there changes both.
static void warn_of_new_build(Session *session, Review *review) {
    const char *text = revision_suite_text(session, review->before);
    Suite old = {0};
    if (text && suite_parse(&old, text, session->suite.path, &(Error){0}) &&
        !same_text(old.build, session->suite.build))
        strings_add(session->arena, &review->warnings,
                    "the suite's build command has changed. Both sides were built with the new "
                    "one, so its effect was not judged");
    suite_release(&old);
}

bool check_run(Session *session, const Check *request, Review *review, Error *error) {
    Baseline baseline;
    Revision *head = find_head(session, request, error);
    if (!head || !baseline_find(session, head, request->base, &baseline, error))
        return false;
    // A branch under way is no part of the project's history.
    head->is_kept =
        !head->has_changes && (request->pull || baseline.head_is_merged || head->release);
    head->like = baseline.revision->commit.hash;
    // One after the other, so that the baseline's timings are there to be reused.
    Revision *both[] = {baseline.revision, head};
    bool at_once = session->request.executor != execute_locally;
    revisions_shard(session, &(Revisions){both, 2, 2}, false);
    if ((!at_once && !campaign_run(session, &(Revisions){both, 1, 1}, true, error)) ||
        !campaign_run(session, &(Revisions){both, 2, 2}, true, error) ||
        !review_make(session, baseline.revision, head, NULL, &session->suite.acceptances, review,
                     error))
        return false;
    if (!wants_any(session, head))
        *review = (Review){.before = baseline.revision, .after = head};
    review->relation = baseline.relation;
    if (request->pull && baseline.head_is_merged)
        strings_add(session->arena, &review->warnings,
                    "HEAD is on the base branch already, so only its last commit was judged");
    warn_of_new_build(session, review);
    for (size_t i = 0; i < COUNT_OF(both); i++)
        if (is_kept_release(session, both[i]) && !write_release_page(session, both[i], error))
            return false;
    return pages_write(session, review, request->folder, request->pull, error);
}
