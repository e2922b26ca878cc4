"""GIF's codes and their bits, against the textbook."""

import numpy as np
import pytest

from quantize import _core

MOST_CODES = 4096


def plain_packing(codes, root_bits):
    clear, bits = 2**root_bits, []
    width, known = root_bits + 1, clear + 2
    for code in [*codes, clear + 1]:
        bits += [code >> place & 1 for place in range(width)]
        if code == clear:
            width, known = root_bits + 1, clear + 2
        elif known < MOST_CODES:
            width, known = known.bit_length(), known + 1
    return np.packbits(bits, bitorder="little")


def greedy_codes(indices, root_bits):
    """It keeps a full dictionary for good."""
    clear = 2**root_bits
    codes, longer, (string, *rest) = [clear], {}, indices
    for index in rest:
        if (string, index) in longer:
            string = longer[string, index]
            continue
        codes.append(string)
        if clear + 2 + len(longer) < MOST_CODES:
            longer[string, index] = clear + 2 + len(longer)
        string = index
    return [*codes, string]


@pytest.mark.parametrize("root_bits", [2, 5, 8])
@pytest.mark.parametrize("lengths", [[0], [1], [2], [3], [254], [255], [4200, 0, 255, 31]], ids=str)
def test_codes_widen_to_twelve_bits_and_narrow_at_each_clear_code(root_bits, lengths):
    random, clear, codes = np.random.default_rng(0), 2**root_bits, []
    for length in lengths:
        drawn = random.integers(0, np.minimum(clear + np.arange(length), MOST_CODES - 2))
        codes += [clear, *np.where(drawn < clear, drawn, drawn + 2).tolist()]
    assert np.array_equal(_core.write_lzw(np.uint16(codes), root_bits), plain_packing(codes, root_bits))


def remap_at_any_price(wanted, held, count, root_bits):
    """Return the indices and codes for pixels near the entries `wanted`, where no error is worth its bits."""
    entries = np.zeros((count, 4), np.int16)
    entries[:, 0], entries[:, 1] = 16 * np.arange(count), np.arange(count) % 3 * 40
    noise = np.random.default_rng(1).integers(-5, 6, (*wanted.shape, 4)) * [1, 1, 1, 0]
    colors, indices = np.int16(entries[wanted] + noise), np.empty(wanted.shape, np.uint8)
    weights = np.full([-(-side // _core.CELL) for side in wanted.shape], 1e4, np.float32)
    errors = np.zeros((wanted.shape[1], 4), np.int16)
    problem = colors, held, entries, weights, [0] * 4, 0, None
    codes = _core.remap_for_lzw(*problem, errors, _core.LzwSearch(6, 4, 0.25, 128), root_bits, 0, indices)
    return indices, codes.tolist()


@pytest.mark.parametrize("held_share", [0, 0.3])
@pytest.mark.parametrize(("count", "root_bits"), [(2, 2), (11, 4), (249, 8)])
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (37, 61)], ids=str)
def test_without_loss_the_parse_is_greedy_lzw(level, shape, count, root_bits, held_share):
    random = np.random.default_rng(count)
    wanted = np.resize(random.integers(0, count, 40).repeat(random.integers(1, 9, 40)), shape)
    held = np.where(random.random(shape) < held_share, np.int16(1), np.int16(-1))
    indices, codes = remap_at_any_price(wanted, held if held_share else None, count, root_bits)
    assert np.array_equal(indices, np.where(held < 0, wanted, held))
    assert codes == greedy_codes(indices.ravel().tolist(), root_bits)


def test_a_full_dictionary_is_kept_while_it_serves_and_then_cleared(level):
    wanted = np.random.default_rng(0).integers(0, 8, (190, 101))
    wanted[160:] += 8  # colours that it has never seen
    indices, codes = remap_at_any_price(wanted, None, 16, 4)
    assert np.array_equal(indices, wanted)
    stream, cleared_at = wanted.ravel().tolist(), codes.index(16, 1)
    never_cleared = greedy_codes(stream, 4)
    assert cleared_at > len(greedy_codes(stream[: 160 * 101], 4)) > MOST_CODES
    assert codes[:cleared_at] == never_cleared[:cleared_at]
    # Among the new colours, each code of the old dictionary is one pixel.
    assert codes[cleared_at:] == greedy_codes(stream[cleared_at - len(never_cleared) :], 4)
