// A formatter, in the template languages of other servers.
#pragma once

#include <string>

#include "model/formatter.h"

namespace joust::front::pack {

// It makes of OpenAI's messages the prompt that Joust's /v1/chat/completions makes of them. The
// variables bot_name, user_name, memory and prompt stand for the request's fields of those names.
std::string JinjaTemplate(const model::Formatter& formatter);

// Ollama's, in Go's language. It has neither those variables nor speakers' names. It never has
// three quotation marks in a row, so a Modelfile can hold it.
std::string OllamaTemplate(const model::Formatter& formatter);

}  // namespace joust::front::pack
