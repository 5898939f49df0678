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
 * A strip of LANES probe symbols slides along the bank as an anti-diagonal. The top lane holds
 * the oldest symbol and runs ahead; each lane hands `across` to the one below it.
 */
#include "paths.h"

enum pricing { GRADED, STEPPED, OWN_PRICES };

#define INLINE TARGET static inline __attribute__((always_inline))

/* `cap` less the distance between the strip's symbols and the bank's, or 0. */
INLINE vec closeness(vec cap, const vec *strip, const uint8_t *column, size_t width,
                     size_t channels)
{
#pragma GCC unroll 8
    for (size_t c = 0; c < channels; c += 2) {
        vec apart = v_distance(strip[c], v_load(column + c * width));
        if (c + 1 < channels) /* two 7-bit differences cannot overflow a byte */
            apart = v_add(apart, v_distance(strip[c + 1], v_load(column + (c + 1) * width)));
        cap = v_subtract_to_zero(cap, apart);
    }
    return cap;
}

INLINE void sweep_strip(const gld_bank *bank, gld_costs costs, const uint8_t *symbols,
                        size_t length, uint8_t *row, size_t channels, enum pricing pricing)
{
    /* Lanes with no symbol gain nothing, and so pass `across` through unchanged. */
    uint8_t lanes[GLD_MAX_CHANNELS][LANES], used[LANES] = {0};
    memset(lanes, 0, channels * LANES);
    for (size_t i = 0; i < length; i++) {
        used[LANES - 1 - i] = 0xFF;
        for (size_t c = 0; c < channels; c++)
            lanes[c][LANES - 1 - i] = symbols[i * channels + c];
    }
    vec strip[GLD_MAX_CHANNELS];
    for (size_t c = 0; c < channels; c++)
        strip[c] = v_load(lanes[c]);

    const vec active = v_load(used);
    const vec match = v_and(v_all(match_gain(costs)), active);
    const vec mismatch = v_and(v_all(mismatch_gain(costs)), active);
    const size_t compared = pricing == OWN_PRICES ? channels - 1 : channels;
    const size_t width = bank->width;
    const uint8_t *planes = bank->planes, *inside = planes + channels * width;
    vec down = v_all(0), across = v_all(0);
    for (size_t j = GLD_MARGIN - LANES; j < width - GLD_MARGIN; j++) {
        vec cap = pricing == STEPPED ? v_all((uint8_t)(costs.tolerance + 1)) : match;
        if (pricing == OWN_PRICES)
            cap = v_and(v_add(strip[compared], v_load(planes + compared * width + j)), active);
        vec gain = closeness(cap, strip, planes + j, width, compared);
        if (pricing == STEPPED)
            gain = v_max(mismatch, v_where_nonzero(gain, match));
        const vec above = v_shift_in(across, row + j + LANES - 1);
        const vec best = v_max(v_max(gain, down), above);
        across = v_subtract(best, down);
        down = v_and(v_subtract(best, above), v_load(inside + j)); /* restart at each reference */
        v_store(row + j, across);
    }
}

TARGET void SWEEP(const gld_bank *bank, gld_costs costs, const uint8_t *symbols, size_t length,
                  uint8_t *row)
{
    const size_t channels = bank->channels;
    for (size_t done = 0; done < length; done += LANES) {
        const uint8_t *next = symbols + done * channels;
        const size_t rows = length - done < LANES ? length - done : LANES;
        /* A constant channel count lets the compiler keep the strip in registers. */
        if (own_prices(costs) && channels == 9)
            sweep_strip(bank, costs, next, rows, row, 9, OWN_PRICES);
        else if (own_prices(costs))
            sweep_strip(bank, costs, next, rows, row, channels, OWN_PRICES);
        else if (costs.replacement && channels == 1)
            sweep_strip(bank, costs, next, rows, row, 1, STEPPED);
        else if (costs.replacement)
            sweep_strip(bank, costs, next, rows, row, channels, STEPPED);
        else if (channels == 8)
            sweep_strip(bank, costs, next, rows, row, 8, GRADED);
        else
            sweep_strip(bank, costs, next, rows, row, channels, GRADED);
    }
}
