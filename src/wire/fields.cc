#include "wire/fields.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/text.h"
#include "wire/spelling.h"

namespace joust::wire {
namespace {

constexpr size_t kMaxFaultsShown = 30;
constexpr size_t kMaxUnusedShown = 128;

// "messages[3]." becomes "messages[].", so that a field of every message is named once.
std::string WithoutIndices(std::string path) {
  std::erase_if(path, [](char c) { return c >= '0' && c <= '9'; });
  return path;
}

}  // namespace

std::string FieldFault::Sentence() const {
  if (!stands_alone) return fmt::format("{} {}", path, problem);
  return path.empty() ? problem : fmt::format("{}: {}", path, problem);
}

std::string JoinFaults(std::span<const std::string> sentences) {
  return fmt::format("{}{}", fmt::join(std::views::take(sentences, kMaxFaultsShown), " "),
                     sentences.size() > kMaxFaultsShown ? " There are more faults." : "");
}

// An unknown key's fault is worded last, as the object where it belongs may not have been read yet.
struct Fields::Notes {
  // A member that nothing has read.
  struct UnknownKey {
    std::string prefix;
    std::string key;
    std::string first_member;  // Of its value, if that is an object.
    std::vector<std::string> known_here;
  };

  std::vector<FieldFault> faults;
  size_t excesses = 0;  // Among the faults.
  std::vector<UnknownKey> unknown_keys;
  std::map<std::string, std::string> homes;  // The prefix under which each key is known.
  std::set<std::string> unused;              // Paths, with the indices of lists left out.
  std::set<std::string> guesses;             // Of what some of those were meant to be.

  std::string Advice(const UnknownKey& unknown) const;  // What follows its name in its fault.
  std::string AskIfMeant(const UnknownKey& unknown, const std::string& key) const;
};

std::string Fields::Notes::AskIfMeant(const UnknownKey& unknown, const std::string& key) const {
  const std::string& home =
      std::ranges::contains(unknown.known_here, key) ? unknown.prefix : homes.at(key);
  return fmt::format(
      "is not a setting here; did you mean {} {}?", key,
      home.empty() ? "at the top level" : "under " + std::string(TrimEnd(home, ".")));
}

std::string Fields::Notes::Advice(const UnknownKey& unknown) const {
  const std::string last_part = unknown.key.substr(unknown.key.rfind('.') + 1);
  if (homes.contains(last_part)) return AskIfMeant(unknown, last_part);
  if (const auto near = Resembling(unknown.key, unknown.known_here); !near.empty()) {
    return fmt::format("is not a setting; did you mean {}?", fmt::join(near, " or "));
  }
  if (homes.contains(unknown.first_member)) return AskIfMeant(unknown, unknown.first_member);
  const auto far = Resembling(last_part, std::ranges::to<std::vector>(std::views::keys(homes)));
  if (far.size() == 1) return AskIfMeant(unknown, far.front());
  return fmt::format("is not a setting; those here are {}.", fmt::join(unknown.known_here, ", "));
}

Fields::Fields(const Json& object) : Fields(object, "", std::make_shared<Notes>()) {}

Fields::Fields(const Json& object, const std::string& name, std::shared_ptr<Notes> notes)
    : object_(&object), prefix_(name.empty() ? "" : name + "."), notes_(std::move(notes)) {
  if (!object.is_object() && !object.is_null()) {
    // A list around the settings is not quoted, as it may hold a token.
    const std::string problem =
        fmt::format("must be an object with named fields, not {}.",
                    object.is_array() ? "a list" : Excerpt(DumpJson(object), 40));
    notes_->faults.push_back(name.empty() ? FieldFault{"", "The top level " + problem, true}
                                          : FieldFault{name, problem});
  }
}

Fields Fields::Child(std::string_view key) { return Child(key, Take(key)); }

Fields Fields::Child(std::string_view name, const Json& object) {
  return {object, prefix_ + std::string(name), notes_};
}

const Json& Fields::Take(std::string_view key) {
  if (!std::ranges::contains(read_, key)) read_.emplace_back(key);
  return Member(*object_, key);
}

const Json& Fields::Peek(std::string_view key) const { return Member(*object_, key); }

void Fields::Read(std::string_view key, bool& field) {
  const Json& value = Take(key);
  if (value.is_boolean()) {
    field = value.get<bool>();
  } else if (!value.is_null()) {
    Expected(key, "true or false");
  }
}

void Fields::Read(std::string_view key, std::string& field) {
  const Json& value = Take(key);
  if (value.is_string()) {
    field = value.get<std::string>();
  } else if (!value.is_null()) {
    Expected(key, "text in quotes");
  }
}

void Fields::Read(std::string_view key, std::vector<std::string>& field) {
  const Json& value = Take(key);
  if (value.is_string()) {
    field = {value.get<std::string>()};
  } else if (value.is_array() && std::ranges::all_of(value, &Json::is_string)) {
    field = value.get<std::vector<std::string>>();
  } else if (!value.is_null()) {
    Expected(key, "a list of texts in quotes");
  }
}

void Fields::Read(std::string_view key, double& field, double min, double max) {
  const Json& value = Take(key);
  if (value.is_number() && value.get<double>() >= min && value.get<double>() <= max) {
    field = value.get<double>();
  } else if (!value.is_null()) {
    Expected(key, fmt::format("a number from {} to {}", min, max));
  }
}

void Fields::ReadField(const Field& field, std::string& text) {
  Read(field.key, text);
  const auto most = static_cast<size_t>(field.max);
  if (text.size() <= most) return;
  Expected(field.key, fmt::format("at most {} bytes", most));
  if (field.is_amount) ++notes_->excesses;
}

void Fields::ReadField(const Field& field, std::vector<std::string>& texts) {
  Read(field.key, texts);
  CheckTexts(field, texts);
}

void Fields::CheckTexts(const Field& field, std::span<const std::string> texts) {
  if (field.max_items == 0) return;
  const auto most = static_cast<size_t>(field.max);
  const auto unfit = [&](const std::string& text) { return text.empty() || text.size() > most; };
  if (texts.size() > field.max_items || std::ranges::any_of(texts, unfit)) {
    Expected(field.key,
             fmt::format("at most {} texts of 1 to {} bytes each", field.max_items, most));
  }
}

std::optional<size_t> Fields::ReadChoice(const Field& field) {
  std::string name;
  Read(field.key, name);
  if (!Take(field.key).is_string()) return std::nullopt;
  const std::optional<size_t> index = field.Find<size_t>(name);
  if (!index) Expected(field.key, field.Choices());
  return index;
}

std::optional<int64_t> Fields::ReadInteger(const Field& field) {
  const Json& value = Take(field.key);
  if (value.is_null()) return std::nullopt;
  const double number = value.is_number() ? value.get<double>() : std::nan("");
  if (number == std::floor(number) && number >= field.min && number <= field.max) {
    return static_cast<int64_t>(number);
  }
  Expected(field.key, fmt::format("a whole number from {:.0f} to {:.0f}", field.min, field.max));
  if (field.is_amount && number > field.max) ++notes_->excesses;
  return std::nullopt;
}

void Fields::ReadAmount(std::string_view key, size_t& field, size_t min, size_t limit) {
  ReadField({.key = key,
             .min = static_cast<double>(min),
             .max = static_cast<double>(limit),
             .is_amount = true},
            field);
}

void Fields::ReadSeed(std::optional<uint64_t>& field) {
  const Json& value = Take("seed");
  constexpr double kLargestExact = 0x1p53;
  const double number = value.is_number() ? value.get<double>() : std::nan("");
  if (number == -1) return;
  if (value.is_number_integer()) {
    field = value.get<uint64_t>();
  } else if (number == std::floor(number) && std::abs(number) <= kLargestExact) {
    field = static_cast<uint64_t>(static_cast<int64_t>(number));
  } else if (!value.is_null()) {
    Expected("seed", "a whole number");
  }
}

void Fields::Require(std::string_view key) {
  if (Member(*object_, key).is_null()) Fault(key, "is missing; add it.");
}

void Fields::Expected(std::string_view key, std::string_view what) {
  Fault(key,
        fmt::format("must be {}, not {}.", what, Excerpt(DumpJson(Member(*object_, key)), 40)));
}

void Fields::Fault(std::string_view key, std::string problem) {
  notes_->faults.emplace_back(prefix_ + std::string(key), std::move(problem));
}

void Fields::Fault(std::string_view key, const Error& cause) {
  notes_->faults.push_back(
      {.path = prefix_ + std::string(key), .problem = cause.message, .stands_alone = true});
}

void Fields::Excess(std::string_view key, std::string problem) {
  Fault(key, std::move(problem));
  ++notes_->excesses;
}

void Fields::RejectUnread() {
  for (const std::string& key : read_) notes_->homes.try_emplace(key, prefix_);
  if (!object_->is_object()) return;
  for (const auto& [key, value] : object_->items()) {
    if (std::ranges::contains(read_, key) || value.is_null()) continue;
    if (notes_->unknown_keys.size() > kMaxFaultsShown) return;
    const bool nests = value.is_object() && !value.empty();
    notes_->unknown_keys.push_back({prefix_, key, nests ? value.begin().key() : "", read_});
  }
}

void Fields::WarnOfUnread() {
  if (!object_->is_object()) return;
  for (const auto& [key, value] : object_->items()) {
    if (notes_->unused.size() > kMaxUnusedShown) return;
    const bool is_empty =
        value.is_string() ? value.get_ref<const std::string&>().empty() : value.empty();
    if (is_empty || std::ranges::contains(read_, key)) continue;
    const std::string path = WithoutIndices(prefix_) + Excerpt(key, 40);
    if (!notes_->unused.insert(path).second || !prefix_.empty()) continue;
    if (const auto near = Resembling(key, read_); near.size() == 1 && Peek(near[0]).is_null()) {
      notes_->guesses.insert(fmt::format("Did you mean {} for {}?", near[0], path));
    }
  }
}

std::vector<std::string> Fields::Warnings() const {
  const std::set<std::string>& unused = notes_->unused;
  if (unused.empty()) return {};
  std::vector warnings{fmt::format("Joust did not use {}: {}{}.",
                                   unused.size() == 1 ? "this field" : "these fields",
                                   fmt::join(std::views::take(unused, kMaxUnusedShown), ", "),
                                   unused.size() > kMaxUnusedShown ? " and more" : "")};
  warnings.append_range(notes_->guesses);
  return warnings;
}

std::vector<FieldFault> Fields::Faults() const {
  std::vector<FieldFault> faults = notes_->faults;
  for (const Notes::UnknownKey& unknown : notes_->unknown_keys) {
    faults.emplace_back(unknown.prefix + Excerpt(unknown.key, 40), notes_->Advice(unknown));
  }
  return faults;
}

Result<> Fields::Check() const {
  const std::vector<FieldFault> faults = Faults();
  if (faults.empty()) return {};
  std::vector<std::string> sentences(faults.size());
  std::ranges::transform(faults, sentences.begin(), &FieldFault::Sentence);
  const Code code = notes_->excesses == faults.size() ? Code::kUnsupported : Code::kInvalid;
  return Fail({.code = code, .subject = faults.front().path}, "{}", JoinFaults(sentences));
}

}  // namespace joust::wire
