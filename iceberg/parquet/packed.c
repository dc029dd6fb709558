#include "iceberg/parquet/packed.h"

#define RLE_MAX_WIDTH 32
#define DELTA_MAX_WIDTH 64

/* Some writers do not pad their last run, so bytes are missed only when a value needs them. */
static BitRun take_bits(Cursor *input, uint64_t values, unsigned width)
{
    return (BitRun){ cursor_take(input, MIN(values * width / 8, input->left)), width };
}

static uint64_t next_bits(BitRun *run, Cursor *input)
{
    uint64_t value = 0;

    if ((run->next_bit + run->width + 7) / 8 > run->bytes.left) {
        cursor_fail(input);
        return 0;
    }
    for (unsigned have = 0; have < run->width;) {
        unsigned skipped = run->next_bit % 8;
        unsigned count = MIN(8 - skipped, run->width - have);
        unsigned bits = (uint8_t)run->bytes.at[run->next_bit / 8] >> skipped;

        value |= (uint64_t)(bits & ((1U << count) - 1)) << have;
        have += count;
        run->next_bit += count;
    }
    return value;
}

RleDecoder rle_open(Cursor input, unsigned width)
{
    if (width > RLE_MAX_WIDTH)
        cursor_fail(&input);
    return (RleDecoder){ .input = input, .packed.width = width };
}

static void start_run(RleDecoder *decoder)
{
    uint64_t header = cursor_varint(&decoder->input);
    unsigned width = decoder->packed.width;

    if (header > UINT32_MAX)
        cursor_fail(&decoder->input);
    decoder->repeats = header % 2 == 0;
    if (decoder->repeats) {
        decoder->left = header / 2;
        decoder->repeated = cursor_little_endian(&decoder->input, (width + 7) / 8);
    } else {
        decoder->left = header / 2 * 8;
        decoder->packed = take_bits(&decoder->input, decoder->left, width);
    }
}

uint64_t rle_next(RleDecoder *decoder)
{
    while (decoder->left == 0 && !decoder->input.failed)
        start_run(decoder);
    if (decoder->input.failed)
        return 0;
    decoder->left--;
    return decoder->repeats ? decoder->repeated : next_bits(&decoder->packed, &decoder->input);
}

DeltaDecoder delta_open(Cursor input)
{
    DeltaDecoder decoder = { .input = input };
    uint64_t block_values = cursor_varint(&decoder.input);

    decoder.miniblocks = cursor_varint(&decoder.input);
    decoder.left = cursor_varint(&decoder.input);
    decoder.value = (uint64_t)cursor_zigzag(&decoder.input);
    decoder.miniblock_values = decoder.miniblocks ? block_values / decoder.miniblocks : 0;
    if (block_values > UINT32_MAX || decoder.miniblock_values == 0 ||
        decoder.miniblock_values % 8 != 0)
        cursor_fail(&decoder.input);
    return decoder;
}

static void start_miniblock(DeltaDecoder *decoder)
{
    if (decoder->widths.left == 0) {
        decoder->least_delta = (uint64_t)cursor_zigzag(&decoder->input);
        decoder->widths = cursor_take(&decoder->input, decoder->miniblocks);
    }
    unsigned width = (unsigned)cursor_little_endian(&decoder->widths, 1);
    if (width > DELTA_MAX_WIDTH)
        cursor_fail(&decoder->input);
    decoder->packed = take_bits(&decoder->input, decoder->miniblock_values, width);
    decoder->left_in_miniblock = decoder->miniblock_values;
}

int64_t delta_next(DeltaDecoder *decoder)
{
    if (decoder->left == 0)
        cursor_fail(&decoder->input);
    if (decoder->started && decoder->left_in_miniblock == 0)
        start_miniblock(decoder);
    if (decoder->input.failed)
        return 0;

    /* The first value is in the header. */
    if (decoder->started) {
        decoder->value += decoder->least_delta + next_bits(&decoder->packed, &decoder->input);
        decoder->left_in_miniblock--;
    }
    decoder->started = true;
    decoder->left--;
    return (int64_t)decoder->value;
}

Cursor delta_rest(DeltaDecoder decoder)
{
    while (decoder.left > 1 && !decoder.input.failed) {
        start_miniblock(&decoder);
        decoder.left -= MIN(decoder.left, decoder.miniblock_values);
    }
    return decoder.input;
}
