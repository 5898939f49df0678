/* What the paths share. Private to the core. */
#ifndef EDGE_PATHS_H
#define EDGE_PATHS_H

#include <string.h>

#include "levenshtein.h"

typedef void gld_sweep(const gld_bank *, gld_costs, const uint8_t *, size_t, uint8_t *);
gld_sweep gld_sweep_portable, gld_sweep_neon, gld_sweep_avx2, gld_sweep_avx512;

static inline int own_prices(gld_costs costs) { return costs.insertion == 0; }

/* What a free replacement saves over a deletion and an insertion. */
static inline uint8_t match_gain(gld_costs costs)
{
    return (uint8_t)(costs.insertion + costs.deletion);
}

/* What a stepped replacement saves, if anything. */
static inline uint8_t mismatch_gain(gld_costs costs)
{
    const uint8_t most = match_gain(costs);
    return costs.replacement < most ? (uint8_t)(most - costs.replacement) : 0;
}

#endif
