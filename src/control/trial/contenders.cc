#include "control/trial/contenders.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "model/source_kind.h"
#include "wire/field_json.h"
#include "wire/typed_values.h"

namespace joust::control {
namespace {

constexpr const char* kRepoKey = "model_repo";
constexpr size_t kMaxContenderNameBytes = 256;

// A key of the grid with its values.
struct Axis {
  std::string path;
  Json values;
  std::vector<std::string> labels;
};

// {"a": {"b": value}} for the path "a.b". No setting lies deeper, so the rest of a longer path
// stays one unknown key.
Json Nested(std::string_view path, Json value) {
  const size_t dot = path.find('.');
  if (dot != std::string_view::npos)
    value = Json::object({{path.substr(dot + 1), std::move(value)}});
  return Json::object({{path.substr(0, dot), std::move(value)}});
}

// A value as it was written, if that is short and plain, and else its number.
std::vector<std::string> LabelsOf(const Axis& axis) {
  constexpr size_t kLongestLabel = 48;
  constexpr std::array<std::string_view, 4> kSources{kRepoKey, "model_base", "reward_model",
                                                     "reward_repo"};
  const bool are_sources = std::ranges::contains(kSources, axis.path);
  std::vector<std::string> labels;
  for (const Json& value : axis.values) {
    std::string label = value.is_string() ? value.get<std::string>() : DumpJson(value);
    if (value.is_null()) label = "default";
    const bool is_plain = !value.is_object() && !label.empty() && label.size() <= kLongestLabel &&
                          Printable(label) == label && !std::ranges::contains(labels, label);
    labels.push_back(are_sources || is_plain ? label : fmt::format("#{}", labels.size() + 1));
  }
  if (!are_sources) return labels;
  const std::map<std::string, std::string> short_names = ShortNamesOf(labels);
  for (std::string& label : labels) label = short_names.at(label);
  return labels;
}

class ContenderReader {
 public:
  ContenderReader(const Json& settings, const FindSubmission& find) : find_(find) {
    if (settings.is_object()) {
      shared_ = Overlaid("settings", shared_, settings);
    } else if (!settings.is_null()) {
      Fault("settings must be a map of a submission's settings.");
    }
    // Their faults are named here, once, and not for each contender.
    Json alone = shared_;
    alone.emplace(kRepoKey, "any/repo");
    Parse("settings", std::move(alone));
  }

  bool has_shared_model() const { return shared_.contains(kRepoKey); }

  void ReadGrid(const Json& grid) {
    if (grid.is_object()) {
      AddAxes("", grid);
    } else if (!grid.is_null()) {
      Fault("grid must be a map from settings to lists of values.");
      return;
    }
    double combinations = 1;
    for (const Axis& axis : axes_) combinations *= static_cast<double>(axis.values.size());
    if (combinations > kMaxContenders) {
      Fault(
          fmt::format("The grid has {:.0f} combinations, and a trial takes at most {} "
                      "contenders. Vary fewer settings at a time.",
                      combinations, kMaxContenders));
      return;
    }
    for (size_t i = 0; i < static_cast<size_t>(combinations); ++i) AddCombination(i);
    for (const Axis& axis : axes_) {
      if (axis.labels.size() > 1) field_.factors.push_back({axis.path, axis.labels});
    }
  }

  void ReadListed(const std::string& place, Json given) {
    if (given.is_string()) {
      const bool is_source = given.get_ref<const std::string&>().contains('/');
      given = Json::object({{is_source ? kRepoKey : "submission", std::move(given)}});
    }
    if (!given.is_object()) {
      Fault(place + " must be a repo, a submission's id, or a map of settings.");
      return;
    }
    if (Member(given, "model_name").is_number())
      given["model_name"] = DumpJson(given["model_name"]);
    const std::string name(Trim(StringOr(given, "model_name")));
    Unnamed entry;
    if (given.contains("replies")) {
      entry = {FromFile(place, given)};
    } else if (given.contains("submission")) {
      entry = {FromSubmission(place, std::move(given))};
    } else {
      entry = {Parse(place, Overlaid(place, shared_, given))};
      entry.needs_source_in_name = name.empty();
    }
    if (!name.empty() && !given_names_.insert(name).second) {
      Fault(fmt::format("{}: the name '{}' is taken. Give each contender its own model_name.",
                        place, Excerpt(name)));
    }
    if (!name.empty()) entry.contender.name = name;
    entry.has_given_name = !name.empty();
    entries_.push_back(std::move(entry));
  }

  void Fault(std::string sentence) { field_.faults.push_back(std::move(sentence)); }

  TrialField Take() && {
    NameBySource();
    std::set<std::string> taken = given_names_;
    for (Unnamed& entry : entries_) {
      const std::string stem(Head(entry.contender.name, kMaxContenderNameBytes));
      std::string& name = entry.contender.name = stem;
      for (int copy = 2; !entry.has_given_name && !taken.insert(name).second; ++copy) {
        name = fmt::format("{}#{}", stem, copy);
      }
      field_.entries.push_back(std::move(entry));
    }
    return std::move(field_);
  }

 private:
  // An entry whose name is not final, as that depends on the others.
  struct Unnamed : TrialEntry {
    bool has_given_name = false;
    bool needs_source_in_name = false;
  };

  // Lays `changes` over `settings`. Their keys may be paths, and null restores a default.
  Json Overlaid(const std::string& place, Json settings, const Json& changes) {
    for (const auto& [path, value] : changes.items()) {
      if (path.starts_with("formatter.") && Member(settings, "formatter").is_string()) {
        FaultOnce(place, fmt::format("{} cannot change a formatter that is chosen by its name. "
                                     "Write its templates out under settings.",
                                     Excerpt(path)));
      }
      settings.merge_patch(Nested(path, value));
    }
    return settings;
  }

  // The model need not be named where all contenders have the same, unless nothing else is.
  void NameBySource() {
    std::vector<std::string> sources;
    sources.reserve(entries_.size());
    for (const Unnamed& entry : entries_) sources.push_back(entry.request.settings.model_repo);
    const std::map<std::string, std::string> short_names = ShortNamesOf(sources);
    for (Unnamed& entry : entries_) {
      std::string& name = entry.contender.name;
      if (!entry.needs_source_in_name || (short_names.size() == 1 && !name.empty())) continue;
      name.insert(0, short_names.at(entry.request.settings.model_repo) + (name.empty() ? "" : ","));
    }
  }

  // A map within the grid is the start of several paths, and a lone value is a list of one.
  void AddAxes(const std::string& prefix, const Json& grid) {
    for (const auto& [key, values] : grid.items()) {
      Axis axis{prefix + key, values.is_array() ? values : Json::array({values})};
      const std::string_view top = Split(axis.path, '.').front();
      if (values.is_object()) {
        AddAxes(axis.path + ".", values);
      } else if (values.is_null() || axis.values.empty()) {
        Fault(fmt::format("grid: {} has no values. List some, or remove it.", Excerpt(axis.path)));
      } else if (std::set(axis.values.begin(), axis.values.end()).size() < axis.values.size()) {
        Fault(fmt::format("grid: {} lists a value twice. Remove one.", Excerpt(axis.path)));
      } else if (top == "hf_auth_token" || top == "upstream_key" || top == "model_name") {
        Fault(fmt::format("grid: {} cannot vary. Put it under settings or contenders.", top));
      } else if (std::ranges::contains(axes_, axis.path, &Axis::path)) {
        Fault(fmt::format("grid: {} stands twice. Join its lists.", Excerpt(axis.path)));
      } else {
        axis.labels = LabelsOf(axis);
        // The model comes first, in names and in the order of the contenders.
        axes_.insert(axis.path == kRepoKey ? axes_.begin() : axes_.end(), std::move(axis));
      }
    }
  }

  void AddCombination(size_t number) {
    std::vector<size_t> choices(axes_.size());
    for (size_t i = axes_.size(); i-- > 0; number /= axes_[i].values.size()) {
      choices[i] = number % axes_[i].values.size();
    }
    Json settings = shared_;
    std::map<std::string, std::string> levels;
    std::vector<std::string> name;
    for (const auto& [axis, choice] : std::views::zip(axes_, choices)) {
      settings =
          Overlaid("grid", std::move(settings), Json::object({{axis.path, axis.values[choice]}}));
      if (axis.labels.size() == 1) continue;
      const std::string& label = levels[axis.path] = axis.labels[choice];
      name.push_back(axis.path == kRepoKey ? label : fmt::format("{}={}", KeyOf(axis), label));
    }
    Unnamed entry{Parse("grid", std::move(settings))};
    const model::Settings& parsed = entry.request.settings;
    if (!parsed.model_name.empty()) name.insert(name.begin(), parsed.model_name);
    entry.needs_source_in_name = parsed.model_name.empty() && !levels.contains(kRepoKey);
    entry.contender.name = fmt::format("{}", fmt::join(name, ","));
    entry.contender.levels = std::move(levels);
    entries_.push_back(std::move(entry));
  }

  // The last part of its path, unless another has the same.
  std::string_view KeyOf(const Axis& axis) const {
    const auto key = [](const Axis& each) { return Split(each.path, '.').back(); };
    return std::ranges::count(axes_, key(axis), key) == 1 ? key(axis) : axis.path;
  }

  TrialEntry Parse(const std::string& place, Json settings) {
    const model::Settings defaults;
    defaults.VisitOptions(wire::TextConverter{settings});
    wire::Fields fields(settings);
    TrialEntry entry{.request = wire::ReadSubmitRequest(fields)};
    for (const wire::FieldFault& fault : fields.Faults()) FaultOnce(place, fault.Sentence());
    entry.contender.format = AsciiLower(Trim(StringOr(settings, "formatter")));
    return entry;
  }

  // It has the submission's settings, and not the trial's.
  TrialEntry FromSubmission(const std::string& place, Json changes) {
    const std::string id(Trim(StringOr(changes, "submission")));
    changes.erase("submission");
    const Result<Submission> found = find_(id);
    if (!found || found->settings.is_blend()) {
      Fault(fmt::format(
          "{}: {}", place,
          found ? id + " is a blend. List its members instead." : found.error().message));
      return {.contender = {.name = id}};
    }
    const model::Settings& own = found->settings;
    const Json settings = Overlaid(place, wire::ToJson(own), changes);
    TrialEntry entry = Parse(place, settings);
    entry.contender.name = entry.contender.submission_id = id;
    const model::Settings& changed = entry.request.settings;
    if (changed.model_repo != own.model_repo || changed.model_base != own.model_base) return entry;
    if (entry.request.upstream_key.empty()) entry.request.upstream_key = found->upstream_key;
    if (own.is_hosted()) return entry;
    entry.findings.model = found->findings.model;  // It pins the commit.
    if (changed.reward_model != own.reward_model) return entry;
    entry.findings.reward = found->findings.reward;
    if (changed.quantization == own.quantization &&
        changed.fix_mistral_regex == own.fix_mistral_regex) {
      entry.findings.weights = found->findings.weights;
    }
    return entry;
  }

  TrialEntry FromFile(const std::string& place, const Json& given) {
    wire::Fields fields(given);
    TrialEntry entry{.contender = {.replies_file = "a list"}};
    fields.ReadField(model::kModelNameField, entry.contender.name);
    fields.ReadField({.key = "replies_file", .max = 4096}, entry.contender.replies_file);
    const Json& replies = fields.Take("replies");
    const auto is_reply = [](const Json& each) { return each.is_string() || each.is_null(); };
    if (replies.is_array() && std::ranges::all_of(replies, is_reply)) {
      wire::JsonReader{given}({"replies"}, entry.replies);
    } else {
      fields.Expected("replies", "a list with a text or null for each conversation");
    }
    fields.RejectUnread();
    for (const wire::FieldFault& fault : fields.Faults()) FaultOnce(place, fault.Sentence());
    if (entry.contender.replies_file.empty()) entry.contender.replies_file = "a list";
    entry.contender.name = Path(entry.contender.replies_file).filename();
    return entry;
  }

  void FaultOnce(const std::string& place, const std::string& sentence) {
    if (said_.insert(sentence).second) Fault(fmt::format("{}: {}", place, sentence));
  }

  const FindSubmission& find_;
  Json shared_ = Json::object();
  std::vector<Axis> axes_;
  std::vector<Unnamed> entries_;
  std::set<std::string> given_names_;
  std::set<std::string> said_;
  TrialField field_;
};

// Its last `count` parts. A hosted model's address is never shown.
std::string EndingOf(std::string_view source, size_t count) {
  if (model::KindOfSource(source) == model::SourceKind::kUpstream) return model::PublicName(source);
  source = TrimEnd(source, "/");
  size_t start = source.size();
  for (; count > 0 && start > 0 && start != std::string_view::npos; --count) {
    start = source.find_last_of("/:", start - 1);
  }
  return std::string(source.substr(start == source.size() ? 0 : start + 1));
}

}  // namespace

bool InheritsModel(const Json& listed) {
  return listed.is_object() && !listed.contains(kRepoKey) && !listed.contains("submission") &&
         !listed.contains("replies");
}

TrialField ReadContenders(const Json& settings, const Json& grid, const Json& listed,
                          const FindSubmission& find) {
  ContenderReader reader(settings, find);
  const Json list = listed.is_array() || listed.is_null() ? listed : Json::array({listed});
  if (!grid.empty() || (reader.has_shared_model() && std::ranges::none_of(list, InheritsModel))) {
    reader.ReadGrid(grid);
  } else if (list.empty()) {
    reader.Fault("There are no contenders. List some under contenders, or give a grid.");
  }
  for (size_t i = 0; i < std::min(list.size(), kMaxContenders + 1); ++i) {
    reader.ReadListed(fmt::format("contenders[{}]", i), list[i]);
  }
  TrialField field = std::move(reader).Take();
  if (field.entries.size() > kMaxContenders) {
    field.faults.push_back(fmt::format(
        "A trial takes at most {} contenders. Split these into several trials.", kMaxContenders));
  }
  return field;
}

std::map<std::string, std::string> ShortNamesOf(std::span<const std::string> sources) {
  constexpr size_t kMostParts = 4;
  const std::set distinct(std::from_range, sources);
  std::map<std::string, std::string> names;
  for (size_t parts = 1; parts <= kMostParts; ++parts) {
    std::map<std::string, size_t> uses;
    for (const std::string& source : distinct) ++uses[EndingOf(source, parts)];
    for (const std::string& source : distinct) {
      if (uses[EndingOf(source, parts)] == 1) names.emplace(source, EndingOf(source, parts));
    }
  }
  size_t number = 0;
  for (const std::string& source : distinct) {
    if (!names.contains(source))
      names[source] = fmt::format("{}#{}", EndingOf(source, 1), ++number);
  }
  return names;
}

}  // namespace joust::control
