#include "device/event.h"

#include <stdlib.h>

#include "device/capture.h"
#include "device/waiting.h"

Status event_create(Context *context, bool timed, Event **result) {
    Event *event = handle_create(HANDLE_EVENT, sizeof *event);
    if (!event)
        return STATUS_OUT_OF_MEMORY;
    if (!list_push(&context->events, event)) {
        handle_destroy(event);
        return STATUS_OUT_OF_MEMORY;
    }
    event->context = context;
    event->references = 1;
    event->timed = timed;
    *result = event;
    return STATUS_OK;
}

void event_destroy(Event *event) {
    handle_revoke(event);
    list_remove(&event->context->events, event);
    event_release(event);
}

void event_release(Event *event) {
    if (--event->references)
        return;
    event_set_mark(event, NULL);
    event_link_destroy(event->link);
    free(event);
}

Status event_export(Event *event, Ticket *ticket) {
    if (!event->shareable)
        return STATUS_INVALID_HANDLE;
    if (!event->link) {
        TRY(event_link_create(event->context, &event->link));
        event_link_announce(event->link, event->mark);
    }
    *ticket = event_link_ticket(event->link);
    return STATUS_OK;
}

Status event_import(Context *context, const Ticket *ticket, Event **result) {
    TRY(event_create(context, false, result));
    (*result)->shareable = true;
    Status status = event_link_open(context, ticket, &(*result)->link);
    if (status)
        event_destroy(*result);
    return status;
}

Work *event_mark(Event *event) {
    if (event->link)
        event_link_catch_up(event->link, &event->mark);
    return event->mark;
}

void event_set_mark(Event *event, Work *mark) {
    if (mark && event->link)
        event_link_announce(event->link, mark);
    work_assign(&event->mark, mark);
    event->capture_id = 0;
    list_release(&event->frontier);
}

Status event_record(Event *event, Stream *stream, bool external) {
    if (event->context != stream->context)
        return STATUS_INVALID_HANDLE;
    if (external && !stream->capture)
        return STATUS_ILLEGAL_STATE;
    if (external)
        return capture_add(stream, &(Operation){OPERATION_RECORD_EVENT, .event = event});
    if (stream->capture)
        return capture_record(stream, event);
    Work *mark;
    TRY(stream_submit(stream, &(Operation){.kind = OPERATION_NOTHING}, &mark));
    event_set_mark(event, mark);
    return STATUS_OK;
}

Status event_wait(Event *event, Stream *stream, bool external) {
    if (external && !stream->capture)
        return STATUS_ILLEGAL_STATE;
    if (external)
        return capture_add(stream, &(Operation){OPERATION_WAIT_EVENT, .event = event});
    if (stream->capture || event->capture_id)
        return capture_wait(stream, event);
    TRY(capture_check_implicit(stream));
    Work *marker = work_create_marker(stream->context);
    if (!marker)
        return STATUS_OUT_OF_MEMORY;
    work_after(marker, event_mark(event));
    stream_append(stream, marker);
    work_release(marker);
    return STATUS_OK;
}

Status event_record_context(Event *event, Context *context) {
    if (event->context != context)
        return STATUS_INVALID_HANDLE;
    TRY(capture_check_context(context));
    Work *mark = stream_mark_context(context);
    if (!mark)
        return STATUS_OUT_OF_MEMORY;
    event_set_mark(event, mark);
    work_release(mark);
    return STATUS_OK;
}

Status event_hold_context(Event *event, Context *context) {
    TRY(capture_check_context(context));
    if (capture_check_event(event))
        return STATUS_STREAM_CAPTURE_UNSUPPORTED;
    Work *gate = work_create_marker(context);
    if (!gate)
        return STATUS_OUT_OF_MEMORY;
    work_after(gate, context->gate);
    work_after(gate, event_mark(event));
    work_submit(gate);
    work_release(context->gate);
    context->gate = gate;
    return STATUS_OK;
}

Status event_query(Event *event) {
    TRY(capture_check_event(event));
    return poll_for(event->context, event_mark(event));
}

Status event_synchronize(Event *event) {
    TRY(capture_check_event(event));
    return wait_for(event->context, event_mark(event));
}

Status event_elapsed(Event *start, Event *end, double *nanoseconds) {
    TRY(capture_check_event(start));
    TRY(capture_check_event(end));
    if (!start->timed || !end->timed || !start->mark || !end->mark ||
        start->context != end->context)
        return STATUS_INVALID_HANDLE;
    Context *context = start->context;
    Work *first = work_retain(start->mark), *last = work_retain(end->mark);
    Status status = poll_for(context, first);
    if (!status)
        status = poll_for(context, last);
    *nanoseconds = last->time_ns - first->time_ns;
    work_release(first);
    work_release(last);
    if (!status && machine.settings.mode == MODE_COUNT && !*channel_choices()->durations)
        channel_notice(NOTICE_REMARK, "the program reads event times, which in count mode are "
                                      "rough estimates; use --mode timing for real ones");
    return status;
}
