#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/field.h"
#include "model/formatter.h"
#include "model/generation.h"
#include "model/model_ref.h"
#include "model/runtime.h"

namespace joust::model {

inline constexpr std::string_view kDefaultReward = "default";
inline constexpr std::string_view kNoReward = "none";
inline constexpr std::string_view kLongestReward = "longest";  // It needs no model.

// A blend has this option too, and an Audience.
inline constexpr Field kModelNameField{.key = "model_name",
                                       .label = "Name",
                                       .help = "Optional. It shows on the leaderboard.",
                                       .max = 128};

// Who may know of a submission, beside its owner and the admins.
struct Audience {
  bool is_private = false;           // Otherwise anyone may.
  std::vector<std::string> readers;  // The names of the keys that may, though it is private.

  bool operator==(const Audience&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({.key = "private", .label = "Private", .omit_if_zero = true}, self.is_private);
    visit(
        {.key = "readers",
         .label = "Readers",
         .help = "Optional. The names of other keys that may see a private submission, one a line.",
         .max = 64,
         .max_items = 100,
         .omit_if_zero = true},
        self.readers);
  }
};

// What a developer asks for.
struct Settings {
  std::string model_repo;
  std::string model_name;
  Quantization quantization = Quantization::kQ8;
  std::string reward_model{kDefaultReward};  // Or kNoReward, kLongestReward, or a repo.
  GenerationParams generation;
  Formatter formatter;
  Formatter reward_formatter;
  // The submissions of which a blend picks one each turn. It has no model of its own.
  std::vector<std::string> members;
  bool auto_formatter = false;  // Until the template stage has put a preset into `formatter`.
  bool fix_mistral_regex = false;
  std::string model_base;  // For an adapter, in place of the base that it names.
  Audience audience;
  Runtime runtime = Runtime::kDefault;
  bool merge_adapter = false;  // Even if it could share its base.

  bool is_blend() const { return !members.empty(); }
  bool is_hosted() const;  // `model_repo` is "URL#MODEL", and someone else runs the model.

  bool operator==(const Settings&) const = default;

  // The field list of one model's submission. An option that is added here is parsed, validated,
  // stored, amended by a resubmission, shown in the record, offered in the console's form and
  // described in the OpenAPI document. It is a number, a bool, an enum, a string or a list of
  // strings.
  //
  // It is not VisitFields(), as `members` and `auto_formatter` change the shape of the JSON: use
  // the functions of wire/settings.h for that.
  void VisitOptions(this auto& self, auto&& visit) {
    visit({.key = "model_repo",
           .label = "Hugging Face repo",
           .help = "owner/name, or owner/name@revision"},
          self.model_repo);
    visit(kModelNameField, self.model_name);
    visit({.key = "model_base",
           .label = "Base model",
           .help = "Optional. For a LoRA adapter, a repo in place of the base that it names.",
           .omit_if_zero = true},
          self.model_base);
    visit(
        {.key = "merge_adapter", .label = "Merge the adapter into its base", .omit_if_zero = true},
        self.merge_adapter);
    visit({.key = "profile", .label = "Weights", .choices = kQuantizationNames.names},
          self.quantization);
    visit({.key = "runtime",
           .label = "Runtime",
           .help = "The inference engine: the server's default, Joust's own, or vLLM",
           .choices = kRuntimeNames.names,
           .omit_if_zero = true},
          self.runtime);
    visit({.key = "reward_model",
           .label = "Reward model",
           .help = "default, longest, none, a repo, or trained:NAME"},
          self.reward_model);
    visit({"generation_params"}, self.generation);
    visit({"formatter"}, self.formatter);
    visit({.key = "fix_mistral_regex",
           .label = "Fix Mistral's tokenizer regex",
           .omit_if_zero = true},
          self.fix_mistral_regex);
    visit({"reward_formatter"}, self.reward_formatter);
    self.audience.VisitFields(visit);
  }
};

std::string Describe(const Settings& settings);  // Its repo, or "a blend of ...".
std::string Describe(const Audience& audience);  // "public", or "private, ...".

}  // namespace joust::model
