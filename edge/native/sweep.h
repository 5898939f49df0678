/* The recurrence, written once. Each path defines `vec`, LANES, TARGET and the v_ operations on
 * unsigned bytes, then includes this file to get its function SWEEP.
 *
 * With gain = max(0, insertion + deletion - cost of replacing), the distance is the cost of
 * deleting one string and inserting the other, less the best total gain G over all alignments:
 *
 *     G[i][j] = max(G[i-1][j], G[i][j-1], G[i-1][j-1] + gain[i][j])
 *
 * Only differences between neighbours are kept. They never exceed the largest gain, so they fit
 * a byte however long the strings are:
 *
 *     best   = max(gain, down, across)     is G[i][j] - G[i-1][j-1]
 *     down   = best - across from above    is G[i][j] - G[i-1][j]
 *     across = best - down from the left   is G[i][j] - G[i][j-1], and is what `row` holds
 *
 * A strip of probe symbols slides along the bank as an anti-diagonal. The top lane holds the oldest
 * symbols and runs ahead; each lane hands `across` to the one below it. A lane holds up to DEPTH
 * symbols, which meet the same column in turn, so that they share its loads and its shift.
 */
#include "paths.h"

#define DEPTH 2
#define INLINE TARGET static inline __attribute__((always_inline))

enum pricing { GRADED, STEPPED, OWN_PRICES };

/* One symbol in each lane. Lanes that are not `used` gain nothing, and so pass `across` on. */
typedef struct {
    vec channels[GLD_MAX_CHANNELS], used;
} layer;

/* Symbols `first`, `first + stride` and so on, from the top lane down. */
INLINE void fill_layer(layer *to, const uint8_t *symbols, size_t length, size_t channels,
                       size_t first, size_t stride)
{
    uint8_t lanes[GLD_MAX_CHANNELS][LANES], used[LANES] = {0};
    memset(lanes, 0, channels * LANES);
    for (size_t i = first, lane = LANES - 1; i < length; i += stride, lane--) {
        used[lane] = 0xFF;
        for (size_t c = 0; c < channels; c++)
            lanes[c][lane] = symbols[i * channels + c];
    }
    for (size_t c = 0; c < channels; c++)
        to->channels[c] = v_load(lanes[c]);
    to->used = v_load(used);
}

/* `cap` less the distance between the symbols, or 0. */
INLINE vec closeness(vec cap, const vec *a, const vec *b, size_t channels)
{
#pragma GCC unroll 8
    for (size_t c = 0; c < channels; c += 2) {
        vec apart = v_distance(a[c], b[c]);
        if (c + 1 < channels) /* two 7-bit differences cannot overflow a byte */
            apart = v_add(apart, v_distance(a[c + 1], b[c + 1]));
        cap = v_subtract_to_zero(cap, apart);
    }
    return cap;
}

INLINE vec gain_of(const layer *probe, const vec *column, gld_costs costs, size_t channels,
                   enum pricing pricing)
{
    const size_t last = channels - 1;
    if (pricing == OWN_PRICES)
        return closeness(v_and(v_add(probe->channels[last], column[last]), probe->used),
                         probe->channels, column, last);
    const vec match = v_and(v_all(match_gain(costs)), probe->used);
    if (pricing == GRADED)
        return closeness(match, probe->channels, column, channels);
    const vec equal = closeness(v_all(costs.tolerance + 1), probe->channels, column, channels);
    return v_max(v_and(v_all(mismatch_gain(costs)), probe->used), v_where_nonzero(equal, match));
}

INLINE void sweep_strip(const gld_bank *bank, gld_costs costs, const uint8_t *symbols,
                        size_t length, uint8_t *row, size_t channels, enum pricing pricing,
                        size_t depth)
{
    layer strip[DEPTH];
    vec down[DEPTH], across = v_all(0);
    for (size_t d = 0; d < depth; d++) {
        fill_layer(strip + d, symbols, length, channels, d, depth);
        down[d] = v_all(0);
    }
    const size_t width = bank->width;
    const uint8_t *planes = bank->planes;
    for (size_t j = GLD_MARGIN - LANES; j < width - GLD_MARGIN; j++) {
        vec column[GLD_MAX_CHANNELS];
#pragma GCC unroll 9
        for (size_t c = 0; c < channels; c++)
            column[c] = v_load(planes + c * width + j);
        const vec inside = v_load(planes + channels * width + j);
        across = v_shift_in(across, row + j + LANES - 1);
#pragma GCC unroll 4
        for (size_t d = 0; d < depth; d++) {
            const vec gain = gain_of(strip + d, column, costs, channels, pricing), above = across;
            const vec best = v_max(v_max(gain, down[d]), above);
            across = v_subtract(best, down[d]);
            down[d] = v_and(v_subtract(best, above), inside); /* restart at each reference */
        }
        v_store(row + j, across);
    }
}

INLINE void sweep(const gld_bank *bank, gld_costs costs, const uint8_t *symbols, size_t length,
                  uint8_t *row, size_t channels, enum pricing pricing, size_t depth)
{
    for (size_t rows; length > 0; length -= rows, symbols += rows * channels) {
        rows = length < depth * LANES ? length : depth * LANES;
        if (rows > LANES)
            sweep_strip(bank, costs, symbols, rows, row, channels, pricing, depth);
        else
            sweep_strip(bank, costs, symbols, rows, row, channels, pricing, 1);
    }
}

TARGET void SWEEP(const gld_bank *bank, gld_costs costs, const uint8_t *symbols, size_t length,
                  uint8_t *row)
{
    /* A constant channel count lets the compiler keep the strip in registers. */
    const size_t channels = bank->channels;
    if (own_prices(costs) && channels == 9)
        sweep(bank, costs, symbols, length, row, 9, OWN_PRICES, DEPTH);
    else if (own_prices(costs))
        sweep(bank, costs, symbols, length, row, channels, OWN_PRICES, 1);
    else if (costs.replacement && channels == 1)
        sweep(bank, costs, symbols, length, row, 1, STEPPED, DEPTH);
    else if (costs.replacement)
        sweep(bank, costs, symbols, length, row, channels, STEPPED, 1);
    else if (channels == 8)
        sweep(bank, costs, symbols, length, row, 8, GRADED, DEPTH);
    else
        sweep(bank, costs, symbols, length, row, channels, GRADED, 1);
}
