#include "wire/infer.h"

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "wire/envelope.h"
#include "wire/fields.h"

namespace joust::wire {
namespace {

constexpr const char* kJsonLengthHeader = "inference-header-content-length";
constexpr std::string_view kInputName = "request";
constexpr size_t kLengthBytes = 4;  // Before each element of a binary tensor, lowest first.

Json TensorOf(std::string_view name, int64_t length) {
  return {{"name", name}, {"datatype", "BYTES"}, {"shape", Json::array({length})}};
}

std::string PackElements(std::span<const std::string> elements) {
  std::string packed;
  for (const std::string& element : elements) {
    for (size_t i = 0; i < kLengthBytes; ++i) packed += static_cast<char>(element.size() >> 8 * i);
    packed += element;
  }
  return packed;
}

bool UnpackElements(std::string_view packed, std::vector<std::string>& elements) {
  while (packed.size() >= kLengthBytes) {
    size_t size = 0;
    for (size_t i = 0; i < kLengthBytes; ++i) {
      size |= size_t{static_cast<unsigned char>(packed[i])} << 8 * i;
    }
    packed.remove_prefix(kLengthBytes);
    if (size > packed.size()) return false;
    elements.emplace_back(packed.substr(0, size));
    packed.remove_prefix(size);
  }
  return packed.empty();
}

bool FlattenElements(const Json& data, std::vector<std::string>& elements) {
  if (data.is_array()) {
    return std::ranges::all_of(data, [&](auto& each) { return FlattenElements(each, elements); });
  }
  if (data.is_string()) elements.push_back(data.get<std::string>());
  return data.is_string();
}

bool IsShapeOf(const Json& shape, size_t elements) {
  double product = 1;  // It cannot wrap around.
  for (const Json& side : shape) product *= static_cast<double>(AsCount(side).value_or(0));
  return shape.is_array() && product == static_cast<double>(elements);
}

std::vector<std::string> ReadElements(Fields& fields, std::string_view binary) {
  const Json& inputs = fields.Take("inputs");
  if (!inputs.is_array() || inputs.size() != 1 || StringOr(inputs[0], "name") != kInputName) {
    fields.Expected("inputs", fmt::format("a list of one BYTES tensor named '{}', whose elements "
                                          "are requests in JSON",
                                          kInputName));
    return {};
  }
  Fields input = fields.Child("inputs[0]", inputs[0]);
  if (input.Take("datatype") != "BYTES") input.Expected("datatype", "BYTES");
  std::vector<std::string> elements;
  const Json& size = Member(input.Take("parameters"), "binary_data_size");
  if (size.is_null() && !FlattenElements(input.Take("data"), elements)) {
    input.Expected("data", "a list of texts, each a request in JSON");
  } else if (!size.is_null() && (size != binary.size() || !UnpackElements(binary, elements))) {
    input.Fault("parameters.binary_data_size",
                fmt::format("and the {} bytes after the JSON do not make a tensor; send each "
                            "element after its length in four bytes.",
                            binary.size()));
  } else if (!IsShapeOf(input.Take("shape"), elements.size())) {
    input.Expected("shape", fmt::format("that of the data, such as [{}]", elements.size()));
  }
  return elements;
}

std::vector<InferRequest::Wanted> ReadWanted(Fields& fields) {
  bool binary = false;
  Fields parameters = fields.Child("parameters");
  parameters.Read("binary_data_output", binary);
  parameters.RejectUnread();  // Or a temperature given here would be lost without a word.

  const Json& outputs = fields.Take("outputs");
  if (outputs.empty()) {
    return {{InferOutput::kModelOutput, binary}, {InferOutput::kPrediction, binary}};
  }
  if (!outputs.is_array() || outputs.size() > kInferOutputNames.names.size()) {
    fields.Expected("outputs", "a list of one or two {name}");
    return {};
  }
  std::vector<InferRequest::Wanted> wanted(outputs.size(), {.binary = binary});
  for (size_t i = 0; i < wanted.size(); ++i) {
    Fields output = fields.Child(fmt::format("outputs[{}]", i), outputs[i]);
    output.Require("name");
    output.Read("name", wanted[i].output, kInferOutputNames);
    output.Child("parameters").Read("binary_data", wanted[i].binary);
  }
  return wanted;
}

}  // namespace

Result<InferRequest> ParseInferRequest(const net::Headers& headers, std::string_view body) {
  const std::string_view stated = net::HeaderOf(headers, kJsonLengthHeader);
  const size_t length =
      stated.empty() ? body.size() : ParseNumber<size_t>(stated).value_or(SIZE_MAX);
  if (length > body.size()) {
    return Fail(Code::kInvalid,
                "Inference-Header-Content-Length is '{}', and the body has {} bytes. Give the "
                "length of its JSON.",
                Excerpt(stated), body.size());
  }
  const Json json = JOUST_TRY(ParseJsonBody(body.substr(0, length)));
  Fields fields(json);
  InferRequest request{.id = RandomHex(16), .outputs = ReadWanted(fields)};
  fields.Read("id", request.id);
  const std::vector<std::string> elements = ReadElements(fields, body.substr(length));
  JOUST_TRY(fields.Check());
  for (const std::string& element : elements) {
    Result<PredictRequest> parsed = ParseJson(element, "It").and_then(ParsePredictRequest);
    if (!parsed) {
      return Fail(parsed.error(), "Element {} of '{}' is not a request: {}",
                  request.requests.size(), kInputName, parsed.error().message);
    }
    request.requests.push_back(*std::move(parsed));
  }
  return request;
}

net::Response InferResponse(std::string_view model, const InferRequest& request,
                            std::span<const Prediction> predictions) {
  Json outputs = Json::array();
  std::string packed;
  for (const auto& [output, binary] : request.outputs) {
    std::vector<std::string> elements;
    for (const Prediction& each : predictions) {
      elements.push_back(output == InferOutput::kPrediction ? DumpJson(ToJson(each))
                                                            : each.model_output);
    }
    Json& tensor = outputs.emplace_back(TensorOf(kInferOutputNames[output], std::ssize(elements)));
    if (binary) {
      const std::string bytes = PackElements(elements);
      tensor["parameters"] = {{"binary_data_size", bytes.size()}};
      packed += bytes;
    } else {
      tensor["data"] = elements;
    }
  }
  net::Response response =
      JsonResponse({{"model_name", model}, {"id", request.id}, {"outputs", std::move(outputs)}});
  if (packed.empty()) return response;
  response.headers["content-type"] = "application/octet-stream";
  response.headers[kJsonLengthHeader] = std::to_string(response.body.size());
  response.body += packed;
  return response;
}

Json InferServerMetadata(std::string_view version) {
  return {
      {"name", "joust"}, {"version", version}, {"extensions", Json::array({"binary_tensor_data"})}};
}

Json InferModelMetadata(std::string_view model) {
  Json outputs = Json::array();
  for (const std::string_view name : kInferOutputNames.names) outputs.push_back(TensorOf(name, -1));
  return {{"name", model},
          {"platform", "joust_gguf"},
          {"inputs", Json::array({TensorOf(kInputName, -1)})},
          {"outputs", std::move(outputs)}};
}

}  // namespace joust::wire
