// GPU descriptions, as a list or in full.
#include "base/decimal.h"
#include "gpu/description.h"
#include "gpu/keys.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/report.h"
#include "report/table.h"

static json_object *json_gpu(const Gpu *gpu, json_object *object) {
    for (const GpuKey *key = gpu_keys; key < gpu_keys + GPU_KEY_COUNT; key++)
        json_put(object, key->name,
                 gpu_key_is_number(key) ? json_number(gpu_key_number(gpu, key))
                                        : json_text(gpu_key_value(gpu, key).text));
    return object;
}

static void print_csv(FILE *file, const Gpu *gpus, size_t count) {
    Csv csv = {.file = file};
    for (const GpuKey *key = gpu_keys; key < gpu_keys + GPU_KEY_COUNT; key++)
        csv_text(&csv, key->name);
    csv_end_row(&csv);
    for (const Gpu *gpu = gpus; gpu < gpus + count; gpu++) {
        for (const GpuKey *key = gpu_keys; key < gpu_keys + GPU_KEY_COUNT; key++)
            csv_text(&csv, gpu_key_value(gpu, key).text);
        csv_end_row(&csv);
    }
}

static bool print_list(const Output *output, const Gpu *gpus, size_t count, Error *error) {
    Table table = {.layout = "llrrrrrr"};
    table_add_row(&table, (const char *[]){"name", "product", "sm_", "SMs", "MHz", "L2 MiB",
                                           "DRAM GiB", "GB/s"});
    for (const Gpu *gpu = gpus; gpu < gpus + count; gpu++) {
        double figures[] = {gpu->compute_capability, gpu->sms,      gpu->clock_mhz,
                            gpu->l2_kib / 1024.0,    gpu->dram_gib, gpu->dram_gbps};
        table_add(&table, gpu->name);
        table_add(&table, gpu->product);
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            table_add(&table, decimal_format(figures[i]).text);
    }
    return table_finish(&table, output->file, output->columns, error);
}

bool report_gpu_list(const Output *output, const Gpu *gpus, size_t count, Error *error) {
    if (output->format == FORMAT_TEXT)
        return print_list(output, gpus, count, error);
    if (output->format == FORMAT_CSV) {
        print_csv(output->file, gpus, count);
        return true;
    }
    json_object *document = json_document(), *list = json_object_new_array();
    for (size_t i = 0; i < count; i++)
        json_object_array_add(list, json_gpu(&gpus[i], json_object_new_object()));
    json_put(document, "gpus", list);
    return json_print_line(output->file, document, error);
}

bool report_gpu(const Output *output, const Gpu *gpu, Error *error) {
    if (output->format == FORMAT_JSON)
        return json_print_line(output->file, json_gpu(gpu, json_document()), error);
    if (output->format == FORMAT_CSV) {
        print_csv(output->file, gpu, 1);
        return true;
    }
    Text text = {0};
    gpu_write_explained(gpu, &text);
    fputs(text_string(&text), output->file);
    bool ok = !text.failed || error_no_memory(error);
    text_release(&text);
    return ok;
}
