// What browsers send: forms and cookies.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "net/message.h"

namespace joust::net {

using Form = std::multimap<std::string, std::string>;

// application/x-www-form-urlencoded, which is also the form of a query.
Form ParseForm(std::string_view body);
std::string EncodeForm(const Form& form);

// These are empty if it is absent.
std::string FieldOf(const Form& form, const std::string& name);
std::string_view CookieOf(const Headers& headers, std::string_view name);

// Decodes the percent signs of a path.
std::string UnescapeUrl(std::string_view text);

}  // namespace joust::net
