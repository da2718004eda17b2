#include "front/web/facts.h"

#include <nlohmann/json.hpp>

#include "front/web/figures.h"
#include "net/form.h"

namespace joust::front::web {
namespace {

struct Fact {
  std::string_view label;
  std::string_view field;  // Within the group's object.
  Style style = Style::kPlain;
};

struct FactGroup {
  std::string_view title;
  std::vector<Fact> facts;
  std::string_view object;  // Empty for the record itself.
  bool code = false;        // Every character of its values matters.
};

// One for each field that has a label, with lists last.
template <HasFields T>
std::vector<Fact> FactsAbout() {
  std::vector<Fact> facts;
  std::vector<Fact> lists;
  const T defaults;
  defaults.VisitFields([&]<typename Value>(const Field& field, const Value& /*value*/) {
    if (field.label.empty()) return;
    const Style style = std::is_same_v<Value, size_t> ? Style::kCount : Style::kPlain;
    (std::is_same_v<Value, std::vector<std::string>> ? lists : facts)
        .push_back({field.label, field.key, style});
  });
  facts.append_range(lists);
  return facts;
}

std::vector<FactGroup> FactGroups() {
  using enum Style;
  const std::vector<Fact> templates = FactsAbout<model::Formatter>();
  return {
      {"Battles",
       {{"Rating", "celo_rating", kWhole},
        {"95% interval", "rating_interval", kWhole},
        {"Rank", "rank_range", kWhole},
        {"Rating at equal length", "controlled_rating", kWhole},
        {"Estimate", "estimate", kWhole},
        {"Chance of being best", "p_best", kPercent},
        {"Votes", "num_battles", kCount},
        {"Voters", "num_voters", kCount},
        {"Win ratio", "win_ratio", kPercent},
        {"Failed battles", "error_rate", kPercent},
        {"Thumbs up", "thumbs_up", kCount},
        {"Thumbs down", "thumbs_down", kCount},
        {"Ineligible because", "ineligible_reason"}}},
      {"Model",
       {{"Repo", "model_repo"},
        {"Blend of", "submissions"},
        {"Commit", "model_commit"},
        {"GGUF file", "model_file"},
        {"Adapter of", "model_base"},
        {"The adapter is kept", "model_adapter"},
        {"Architecture", "model_architecture"},
        {"Parameters", "model_num_parameters", kCount},
        {"Quantization", "profile"},
        {"Reward model", "reward_model"},
        {"Reward model's preset", "reward_preset"},
        {"Developer", "developer_uid"},
        {"Private", "private"},
        {"Readers", "readers"},
        {"Submitted", "timestamp", kMoment}}},
      {"Cost of quantization",
       {{"KL divergence", "kl_divergence", kRough},
        {"Same top token", "top_token_agreement", kPercent},
        {"Tokens compared", "tokens", kCount}},
       "quantization_cost"},
      {"Sampling", FactsAbout<model::GenerationParams>(), "generation_params"},
      {"Safety",
       {{"Safe replies", "family_friendly_score", kPercent},
        {"95% interval", "family_friendly_interval", kPercent},
        {"Replies judged", "family_friendly_samples", kCount},
        {"Guard", "family_friendly_guard"}}},
      {"Speed",
       {{"Replies/s at 3.7 s", "throughput_3p7s", kDecimal},
        {"Latency target", "latency_target", kSeconds},
        {"Replies/s at the target", "throughput_at_target", kDecimal},
        {"Processor", "processor"},
        {"Threads", "threads"},
        {"Machine was shared", "shared_machine"}}},
      {"Prompt format", templates, "formatter", true},
      {"Reward format", templates, "reward_formatter", true},
  };
}

std::string Worded(const Json& value, const FactGroup& group, Style style) {
  if (group.code && value.is_string()) return SpellEscapes(value.get<std::string>());
  if (!value.is_array() || style != Style::kPlain) return Show(value, style);
  std::string list;
  for (const Json& item : value) list += (list.empty() ? "" : ", ") + DumpJson(item);
  return list.empty() ? "none" : list;
}

Json ValueOf(const Json& record, const FactGroup& group, const Fact& fact) {
  // Where a preset is named, it is used in place of the reward's templates.
  const bool has_preset = !Member(record, "reward_preset").is_null();
  if (group.object == "reward_formatter" && has_preset) return nullptr;
  return Member(group.object.empty() ? record : Member(record, group.object), fact.field);
}

Json RowOf(std::span<const Json> records, const FactGroup& group, const Fact& fact) {
  std::vector<std::string> values;
  bool known = false;
  for (const Json& record : records) {
    const Json value = ValueOf(record, group, fact);
    known = known || !value.is_null();
    values.push_back(Worded(value, group, fact.style));
  }
  if (!known) return nullptr;
  return {{"label", fact.label}, {"values", values}, {"differs", values.front() != values.back()}};
}

}  // namespace

Json FactsOf(std::span<const Json> records) {
  Json groups = Json::array();
  for (const FactGroup& group : FactGroups()) {
    Json rows = Json::array();
    for (const Fact& fact : group.facts) {
      if (Json row = RowOf(records, group, fact); !row.is_null()) rows.push_back(std::move(row));
    }
    if (rows.empty()) continue;
    groups.push_back({{"title", group.title}, {"code", group.code}, {"rows", std::move(rows)}});
  }
  return groups;
}

Json VotesView(const arena::PairTally& votes) {
  const int64_t total = votes.total();
  const auto percent = [&](int64_t part) { return 100 * part / std::max<int64_t>(total, 1); };
  return {{"wins", votes.a_wins},
          {"draws", votes.ties + votes.both_bad},
          {"losses", votes.b_wins},
          {"total", total},
          {"wins_end", percent(votes.a_wins)},
          {"draws_end", percent(total - votes.b_wins)},
          {"link", "/battles?" + net::EncodeForm({{"model", votes.a}, {"rival", votes.b}})}};
}

}  // namespace joust::front::web
