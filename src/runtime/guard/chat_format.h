// How a guard or a judge that was trained on chats is given its text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/reward_format.h"
#include "runtime/arch/gguf_file.h"

namespace joust::runtime {

// The preset that matches a causal model's chat template. Its results are prompts for GuardPrompt.
class GuardChatFormat {
 public:
  explicit GuardChatFormat(const GgufFile& file);

  bool is_known() const { return format_.has_value(); }
  bool is_unknown() const { return has_template_ && !format_; }  // A model may also have none.
  std::optional<model::Formatter> formatter() const {
    return format_.transform([](const model::RewardFormat& format) { return format.formatter; });
  }
  bool trims_messages() const { return format_ && format_->trims_messages; }

  // For a classifier: the message and the reply as two whole turns. Nothing unless it is known.
  std::optional<std::string> Exchange() const;

  // For a language model: `prompt` as the user's turn, and the start of the answer. A prompt that
  // has turn markers of its own stays as it is, and so does any prompt unless the format is known.
  std::string Question(std::string_view prompt) const;

 private:
  bool has_template_ = false;
  std::optional<model::RewardFormat> format_;
};

}  // namespace joust::runtime
