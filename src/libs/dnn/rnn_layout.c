#include "libs/dnn/rnn.h"

// Deals out consecutive arrays. It counts in integers, since it also measures from address 0.
typedef struct {
    uintptr_t next;
    size_t element_bytes, alignment;
} Dealer;

static char *deal(Dealer *dealer, bool wanted, int64_t elements) {
    if (!wanted)
        return NULL;
    uintptr_t start = dealer->next;
    dealer->next += round_up((size_t)elements * dealer->element_bytes, dealer->alignment);
    return (char *)start; // NOLINT(performance-no-int-to-ptr)
}

static Weights deal_weights(const Network *network, Dealer *dealer, int64_t pseudo_layers) {
    Weights weights = {0};
    int64_t units = network->gates * network->cell_size;
    for (int64_t i = 0; i < pseudo_layers; i++) {
        int64_t inputs = layer_input_size(network, i / network->directions);
        weights.input = deal(dealer, true, units * inputs);
        weights.state = deal(dealer, true, units * network->output_size);
        weights.input_bias = deal(dealer, network->has_input_bias, units);
        weights.state_bias = deal(dealer, network->has_state_bias, units);
        weights.projection =
            deal(dealer, network_projects(network), network->output_size * network->cell_size);
    }
    return weights;
}

Weights network_weights(const Network *network, const void *space, int64_t pseudo_layer) {
    Dealer dealer = {(uintptr_t)space, type_bytes(network->type), 1};
    return deal_weights(network, &dealer, pseudo_layer + 1);
}

size_t network_weight_bytes(const Network *network) {
    Dealer dealer = {0, type_bytes(network->type), 1};
    deal_weights(network, &dealer, network->layers * network->directions);
    return dealer.next;
}

static Dealer aligned_dealer(const Network *network, void *space) {
    return (Dealer){(uintptr_t)space, type_bytes(network->type), 128};
}

static Kept deal_kept(const Network *network, int64_t rows, Dealer *dealer, int64_t pseudo_layers) {
    Kept kept = {0};
    int64_t cells = rows * network->cell_size, outputs = rows * network->output_size;
    for (int64_t i = 0; i < pseudo_layers; i++) {
        if (i % network->directions == 0) {
            bool is_inner = i / network->directions < network->layers - 1;
            kept.output = deal(dealer, is_inner, outputs * network->directions);
            kept.mask = deal(dealer, is_inner,
                             outputs * network->directions / (int64_t)dealer->element_bytes + 1);
        }
        kept.input_gates = deal(dealer, true, cells * network->gates);
        kept.state_gates = deal(dealer, true, cells * network->gates);
        kept.old_hidden = deal(dealer, true, outputs);
        kept.old_cell = deal(dealer, network->kind == CELL_LSTM, cells);
        kept.unprojected = deal(dealer, network_projects(network), cells);
        kept.projected_gradient = deal(dealer, network_projects(network), outputs);
    }
    return kept;
}

Kept network_kept(const Network *network, const Sequences *sequences, void *reserve,
                  int64_t pseudo_layer) {
    Dealer dealer = aligned_dealer(network, reserve);
    return deal_kept(network, sequences_rows(sequences), &dealer, pseudo_layer + 1);
}

size_t network_reserve_bytes(const Network *network, const Sequences *sequences) {
    Dealer dealer = aligned_dealer(network, NULL);
    deal_kept(network, sequences_rows(sequences), &dealer, network->layers * network->directions);
    return dealer.next;
}

Temporaries network_temporaries(const Network *network, const Sequences *sequences,
                                void *workspace) {
    Dealer dealer = aligned_dealer(network, workspace);
    Temporaries temporaries;
    int64_t cells = sequences->batch * network->cell_size;
    temporaries.hidden = deal(&dealer, true, cells);
    temporaries.cell = deal(&dealer, true, cells);
    temporaries.unprojected = deal(&dealer, network_projects(network), cells);
    for (int i = 0; i < 2; i++)
        temporaries.gradients[i] = deal(&dealer, network->layers > 1,
                                        sequences_rows(sequences) * layer_input_size(network, 1));
    temporaries.reserve = deal(&dealer, true, 0);
    temporaries.bytes = dealer.next - (uintptr_t)workspace;
    return temporaries;
}
