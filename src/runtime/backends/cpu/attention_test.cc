#include "support/kernel_test.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/backends/cpu/amx/attention.h"
#include "runtime/backends/cpu/attention.h"

namespace joust::runtime::cpu {
namespace {

constexpr size_t kLayer = 1;

// A cached sequence, beside a plain copy of what went into it.
struct Written {
  KvSequence cache;
  std::vector<std::vector<float>> keys, values;
};

std::vector<double> PlainAttention(const Written& sequence, size_t visible, size_t window,
                                   std::span<const float> query, size_t kv_offset) {
  std::vector<double> mix(query.size());
  double total = 0;
  for (size_t t = visible - std::min(visible, window); t < visible; ++t) {
    const double dot =
        std::inner_product(query.begin(), query.end(), &sequence.keys[t][kv_offset], 0.0);
    const double weight = std::exp(dot / std::sqrt(query.size()));
    total += weight;
    for (size_t i = 0; i < mix.size(); ++i) mix[i] += weight * sequence.values[t][kv_offset + i];
  }
  for (double& value : mix) value /= total;
  return mix;
}

class AttentionTest : public KernelTest {
 protected:
  // Each head as the kernels round it.
  static std::vector<float> AsShorts(std::span<const float> heads, size_t size) {
    std::vector<float> rounded;
    std::vector<int16_t> shorts(size);
    for (size_t at = 0; at < heads.size(); at += size) {
      const float scale = kernels().round_head(heads.subspan(at, size), shorts.data());
      for (const int16_t each : shorts) rounded.push_back(scale * static_cast<float>(each));
    }
    return rounded;
  }

  void Append(KvPool& pool, const AttentionShape& shape, size_t tokens, Written& sequence,
              float key_offset = 0) {
    pool.Extend(sequence.cache, tokens);
    for (size_t at = sequence.keys.size(); at < sequence.cache.length; ++at) {
      std::vector<float> keys = Random(shape.kv_heads * shape.head_size);
      for (float& value : keys) value += key_offset;
      const std::vector<float> values = Random(keys.size());
      sequence.cache.blocks[at / kBlockTokens]->Write(kernels(), kLayer, at % kBlockTokens, keys,
                                                      values);
      sequence.keys.push_back(AsShorts(keys, shape.head_size));
      sequence.values.push_back(AsShorts(values, shape.head_size));
    }
  }
};

TEST_P(AttentionTest, WhatAnEarlierSequenceLeftInABlockIsNotSeen) {
  const AttentionLayer layer{{2, 1, 1, 6}, kLayer};
  KvPool pool(layer.shape);
  {
    KvSequence earlier;
    pool.Extend(earlier, kBlockTokens);
    const std::vector<float> broken(6, std::nanf(""));
    for (size_t at = 0; at < kBlockTokens; ++at)
      earlier.blocks[0]->Write(kernels(), kLayer, at, broken, broken);
  }
  Written sequence;
  Append(pool, layer.shape, 1, sequence);
  const std::vector<float> query = Random(6);
  std::vector<float> out(6);
  const Slot slot{&sequence.cache, 0, 1};
  ThreadPool threads(1);
  Attend(kernels(), threads, layer, {&slot, 1}, {query.data(), 6}, {out.data(), 6});
  for (size_t i = 0; i < out.size(); ++i) EXPECT_NEAR(out[i], sequence.values[0][i], 1e-5);
}

TEST_P(AttentionTest, MatchesPlainAttentionForPromptsCandidatesAndStrangersInOneBatch) {
  ThreadPool threads(2);
  const std::vector<std::pair<AttentionShape, size_t>> cases{
      {{2, 9, 3, 64}, kNoWindow}, {{2, 2, 2, 7}, kNoWindow}, {{2, 5, 1, 24}, kNoWindow},
      {{2, 2, 1, 8}, 1},          {{2, 2, 1, 8}, 11},        {{2, 2, 1, 8}, 64},
      {{2, 2, 1, 8}, 100}};
  for (const auto& [shape, window] : cases) {
    KvPool pool(shape);
    std::vector<Written> sequences(5);
    Append(pool, shape, 139, sequences[0]);
    for (const size_t i : {1, 2, 3}) {
      sequences[i] = sequences[0];
      Append(pool, shape, i * i * 7, sequences[i]);
    }
    Append(pool, shape, 70, sequences[4]);
    ASSERT_EQ(sequences[1].cache.blocks[1], sequences[2].cache.blocks[1]);
    ASSERT_NE(sequences[1].cache.blocks[2], sequences[2].cache.blocks[2]);

    std::vector<std::pair<const Written*, size_t>> rows;
    rows.reserve(sequences.size() + 70);
    for (const Written& sequence : sequences) rows.emplace_back(&sequence, sequence.cache.length);
    for (size_t visible = 1; visible <= 70; ++visible) rows.emplace_back(&sequences[4], visible);
    std::vector<Slot> slots;
    Batch queries;
    queries.Reshape(rows.size(), shape.heads * shape.head_size);
    for (const auto& [sequence, visible] : rows) {
      std::ranges::copy(Random(queries.width(), 2), queries[slots.size()].begin());
      slots.push_back({&sequence->cache, visible - 1, visible});
    }
    Batch out = queries;
    Attend(kernels(), threads, {shape, kLayer, window}, slots, queries.From(0), out.From(0));

    const size_t size = shape.head_size;
    for (size_t row = 0; row < rows.size(); ++row) {
      for (size_t head = 0; head < shape.heads; ++head) {
        const std::vector<double> expected =
            PlainAttention(*rows[row].first, rows[row].second, window,
                           AsShorts(queries[row].subspan(head * size, size), size),
                           head / (shape.heads / shape.kv_heads) * size);
        // Rounding 64 weights to 32,767ths gives an error with a deviation of 7e-5.
        for (size_t i = 0; i < size; ++i) ASSERT_NEAR(out[row][head * size + i], expected[i], 4e-4);
      }
    }
  }
}

JOUST_ON_EVERY_TARGET(AttentionTest);

class AmxAttentionTest : public AttentionTest {
 protected:
  // Two prompts in one batch: the end of a long one, which crosses pages, and all of a short one.
  void Prepare(const AttentionShape& shape, KvPool& pool, float key_offset = 0) {
    sequences = {};
    slots.clear();
    Append(pool, shape, 530, sequences[0], key_offset);
    Append(pool, shape, 37, sequences[1], key_offset);
    for (size_t at = 490; at < 530; ++at) slots.push_back({&sequences[0].cache, at, at + 1});
    for (size_t at = 0; at < 37; ++at) slots.push_back({&sequences[1].cache, at, at + 1});
    queries.Reshape(slots.size(), shape.heads * shape.head_size);
    for (size_t row = 0; row < slots.size(); ++row) {
      std::ranges::copy(Random(queries.width(), 2), queries[row].begin());
    }
  }

  ThreadPool threads{2};
  std::array<Written, 2> sequences;
  std::vector<Slot> slots;
  Batch queries;
};

TEST_P(AmxAttentionTest, MatchesPlainAttentionEvenWhereKeysNeedMoreBitsThanBf16Has) {
  const std::vector<std::pair<AttentionShape, size_t>> cases{
      {{2, 2, 1, 64}, kNoWindow}, {{2, 2, 2, 7}, kNoWindow}, {{2, 7, 1, 8}, kNoWindow},
      {{2, 1, 1, 80}, 300},       {{2, 2, 1, 8}, 1},         {{2, 2, 1, 8}, 11}};
  for (const auto& [shape, window] : cases) {
    KvPool pool(shape);
    Prepare(shape, pool, 24);
    Batch out = queries;
    AttendOnAmx(kernels(), threads, {shape, kLayer, window}, slots, queries.From(0), out.From(0));

    const size_t size = shape.head_size;
    for (size_t row = 0; row < slots.size(); ++row) {
      for (size_t head = 0; head < shape.heads; ++head) {
        const std::vector<double> expected = PlainAttention(
            sequences[row < 40 ? 0 : 1], slots[row].visible, window,
            queries[row].subspan(head * size, size), head / (shape.heads / shape.kv_heads) * size);
        // Weights are rounded by up to 1 part in 256, and values' mean size is below 2.
        for (size_t i = 0; i < size; ++i) ASSERT_NEAR(out[row][head * size + i], expected[i], 8e-3);
      }
    }
    sequences = {};
  }
}

TEST_P(AmxAttentionTest, ARowGetsTheSameBitsAloneAsAmongOthers) {
  for (const size_t window : {kNoWindow, size_t{250}}) {
    const AttentionLayer layer{{2, 6, 2, 40}, kLayer, window};
    KvPool pool(layer.shape);
    Prepare(layer.shape, pool);
    Batch together = queries;
    Batch alone = queries;
    AttendOnAmx(kernels(), threads, layer, slots, queries.From(0), together.From(0));
    for (size_t row = 0; row < slots.size(); ++row) {
      AttendOnAmx(kernels(), threads, layer, {&slots[row], 1}, queries.From(row), alone.From(row));
    }
    EXPECT_TRUE(std::ranges::equal(alone.all(), together.all()));
    sequences = {};
  }
}

JOUST_ON_AMX(AmxAttentionTest);

}  // namespace
}  // namespace joust::runtime::cpu
