// What `learn` has learnt: each subject, and how small a change it would notice.
#include "report/csv.h"
#include "report/diagnosis.h"
#include "report/table.h"
#include "report/words.h"

typedef struct {
    double cluster, time, instructions; // NaN where unknown
} Figures;

static Figures figures_of(const Norms *norms, const Norm *norm) {
    const Landmarks *marks = &norms->setting.landmarks;
    return (Figures){norm->is_learnt ? norm->cluster + 1.0 : NAN,
                     norm_sensitivity(norms, norm, marks->time),
                     norm_sensitivity(norms, norm, marks->instructions)};
}

// Such as 32-16-8-16-32.
static Words layers_of(const NormCluster *cluster) {
    const Topology *topology = &cluster->networks[0].topology;
    Words words = {""};
    size_t length = 0;
    for (uint32_t i = 0; cluster->network_count && i <= 2 * topology->depth; i++)
        length += (size_t)snprintf(words.text + length, sizeof words.text - length, "%s%u",
                                   i ? "-" : "", topology->widths[MIN(i, 2 * topology->depth - i)]);
    return words;
}

static Words rise(double ratio) {
    static const double hopeless = 9;
    return isnan(ratio)       ? (Words){"-"}
           : ratio > hopeless ? (Words){"over 10x"}
                              : words_change(ratio);
}

static bool norms_as_text(const Output *output, const Norms *norms, Error *error) {
    enum { MOST_LISTED = 30 };
    FILE *file = output->file;
    Table table = {.layout = "krrrrr"};
    table_add_row(&table,
                  (const char *[]){norms->setting.conditions.is_of_cpu ? "Region" : "Kernel",
                                   "Runs", "Samples", "Cluster", "Time", "Instructions"});
    for (uint32_t i = 0; i < MIN(norms->subjects.count, MOST_LISTED); i++) {
        const Norm *norm = &norms->subjects.items[i];
        Figures figures = figures_of(norms, norm);
        table_add_row(&table, (const char *[]){
                                  norm->brief, words_count(norm->runs).text,
                                  words_count(norm->samples).text,
                                  norm->is_learnt ? words_count(figures.cluster).text : "too few",
                                  rise(figures.time).text, rise(figures.instructions).text});
    }
    if (!table_finish(&table, file, output->columns, error))
        return false;
    if (norms->subjects.count > MOST_LISTED)
        fprintf(file, "and %u more\n", norms->subjects.count - MOST_LISTED);
    fputc('\n', file);
    if (norms->detector <= DETECT_BY_LAWS)
        fputs("The last columns are the least rise that each would show by itself.\n", file);
    for (uint32_t c = 0; c < norms->clusters.count; c++)
        if (norms->clusters.items[c].network_count)
            fprintf(file, "Cluster %u has the network %s.\n", c + 1,
                    layers_of(&norms->clusters.items[c]).text);
    fprintf(file, "Learnt %s from %s by the method %s",
            words_plural(norms->setting.counters.count, "counter", "counters").text,
            words_plural(norms->runs, "run", "runs").text, detector_names[norms->detector]);
    if (norms->detector != DETECT_AS_PUBLISHED)
        fprintf(file, ", for false alarms on %g%% of good runs", 100 * norms->false_alarm_rate);
    fputs(".\n", file);
    print_each(file, "Note: ", norms->notes.items, norms->notes.count);
    return true;
}

static json_object *json_norm(const Norms *norms, const Norm *norm) {
    Figures figures = figures_of(norms, norm);
    json_object *object = json_object_new_object();
    json_put(object, "name", json_text(norm->name));
    json_put(object, "runs", json_number(norm->runs));
    json_put(object, "samples", json_number(norm->samples));
    json_put(object, "cluster", json_number(figures.cluster));
    json_put(object, "time_sensitivity_percent", json_number(100 * figures.time));
    json_put(object, "instruction_sensitivity_percent", json_number(100 * figures.instructions));
    return object;
}

static bool norms_as_json(FILE *file, const Norms *norms, Error *error) {
    json_object *document = json_document(), *subjects = json_object_new_array();
    json_object *counters = json_object_new_array(), *networks = json_object_new_array();
    for (uint32_t i = 0; i < norms->subjects.count; i++)
        json_object_array_add(subjects, json_norm(norms, &norms->subjects.items[i]));
    for (uint32_t i = 0; i < norms->setting.counters.count; i++)
        json_object_array_add(counters, json_text(norms->setting.counters.items[i].name));
    for (uint32_t i = 0; i < norms->clusters.count; i++) {
        const NormCluster *cluster = &norms->clusters.items[i];
        json_object_array_add(networks,
                              cluster->network_count ? json_text(layers_of(cluster).text) : NULL);
    }
    json_put(document, "method", json_text(detector_names[norms->detector]));
    json_put(document, "runs", json_number(norms->runs));
    json_put(document, "false_alarm_percent", json_number(100 * norms->false_alarm_rate));
    json_put(document, "counters", counters);
    json_put(document, "networks", networks);
    json_put(document, "subjects", subjects);
    json_put(document, "notes", json_texts(norms->notes.items, norms->notes.count));
    bool ok = json_print(file, document, error);
    fputc('\n', file);
    return ok;
}

static void norms_as_csv(FILE *file, const Norms *norms) {
    Csv csv = {.file = file};
    fputs("name,runs,samples,cluster,time_sensitivity_percent,instruction_sensitivity_percent\n",
          file);
    for (uint32_t i = 0; i < norms->subjects.count; i++) {
        const Norm *norm = &norms->subjects.items[i];
        Figures figures = figures_of(norms, norm);
        csv_text(&csv, norm->name);
        csv_number(&csv, norm->runs);
        csv_number(&csv, norm->samples);
        csv_number(&csv, figures.cluster);
        csv_number(&csv, 100 * figures.time);
        csv_number(&csv, 100 * figures.instructions);
        csv_end_row(&csv);
    }
}

bool report_norms(const Output *output, const Norms *norms, Error *error) {
    if (output->format == FORMAT_TEXT)
        return norms_as_text(output, norms, error);
    if (output->format == FORMAT_JSON)
        return norms_as_json(output->file, norms, error);
    norms_as_csv(output->file, norms);
    return true;
}
