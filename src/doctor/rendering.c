// A checkup as text, JSON or CSV.
#include "doctor/checkup.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/words.h"

static const char *const health_names[HEALTH_COUNT] = {"ok", "note", "warning", "problem"};
static const char *const prognosis_names[] = {
    [CAN_RUN] = "yes", [CANNOT_RUN] = "no", [MAY_RUN] = "unknown"};

static const char *scope_of(const Check *check) {
    return check->of_program ? "program" : "host";
}

static const char *conclusion_of(const Checkup *checkup) {
    Prognosis prognosis = checkup_prognosis(checkup);
    if (!checkup->command[0])
        return prognosis == CAN_RUN
                   ? "Warpgauge is ready. `warpgauge doctor PROGRAM` examines a program."
                   : "Warpgauge cannot run programs.";
    if (prognosis != MAY_RUN)
        return prognosis == CAN_RUN ? "It can run on the simulator."
                                    : "It cannot run on the simulator.";
    return checkup->uses_cuda ? "It can run, unless it comes to what the warnings name."
                              : "Whether it uses CUDA shows only when it runs.";
}

static void print_text(FILE *file, const Checkup *checkup) {
    for (uint32_t i = 0; i < checkup->checks.count; i++) {
        const Check *check = &checkup->checks.items[i];
        if (!i || check->of_program != check[-1].of_program)
            fputs(check->of_program ? "\nProgram\n" : "Host\n", file);
        int indent = fprintf(file, "  %-8s %-13s ", health_names[check->health], check->subject);
        print_safely(file, check->finding, "");
        fputc('\n', file);
        if (check->cure)
            fprintf(file, "%*s-> %s\n", indent, "", check->cure);
    }
    fprintf(file, "\n%s\n", conclusion_of(checkup));
}

static void print_csv(FILE *file, const Checkup *checkup) {
    Csv csv = {.file = file};
    fputs("scope,subject,status,finding,cure\n", file);
    for (uint32_t i = 0; i < checkup->checks.count; i++) {
        const Check *check = &checkup->checks.items[i];
        const char *fields[] = {scope_of(check), check->subject, health_names[check->health],
                                check->finding, check->cure};
        for (size_t field = 0; field < COUNT_OF(fields); field++)
            csv_text(&csv, fields[field]);
        csv_end_row(&csv);
    }
}

static bool print_json(FILE *file, const Checkup *checkup, Error *error) {
    json_object *document = json_document(), *checks = json_object_new_array();
    for (uint32_t i = 0; i < checkup->checks.count; i++) {
        const Check *check = &checkup->checks.items[i];
        json_object *object = json_object_new_object();
        json_put(object, "scope", json_text(scope_of(check)));
        json_put(object, "subject", json_text(check->subject));
        json_put(object, "status", json_text(health_names[check->health]));
        json_put(object, "finding", json_text(check->finding));
        json_put(object, "cure", json_text(check->cure));
        json_object_array_add(checks, object);
    }
    json_put(document, "program", json_text(checkup->command[0]));
    json_put(document, "gpu", json_text(checkup->gpu->name));
    json_put(document, "can_run", json_text(prognosis_names[checkup_prognosis(checkup)]));
    json_put(document, "checks", checks);
    bool ok = json_print(file, document, error);
    fputc('\n', file);
    return ok;
}

bool checkup_print(const Output *output, const Checkup *checkup, Error *error) {
    if (output->format == FORMAT_JSON)
        return print_json(output->file, checkup, error);
    (output->format == FORMAT_CSV ? print_csv : print_text)(output->file, checkup);
    return true;
}
