// Finds the files of a transformers checkpoint.
#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "runtime/convert/safetensors.h"
#include "storage/hub/model_files.h"

namespace joust::runtime::convert {

// A file of the repo as it is; empty if it has none of that name.
Result<std::string> ReadRepoFile(storage::hub::ModelFiles& files, const std::string& name);

// A JSON file of the repo; null if it has none of that name, and kCorrupt if it does not parse.
Result<Json> ReadJsonFile(storage::hub::ModelFiles& files, const std::string& name);

// Whether it has a whole model's weights in safetensors, as opposed to an adapter's or none.
bool HasWholeModel(const storage::hub::ModelFiles& files);

// The files that transformers would read: what config.json names as transformers_weights, else
// model.safetensors, else the shards that the index names. `reporter` hears of an index that loses.
// Downloads no weights. kCorrupt if a file is missing, and kUnsupported if there are no
// safetensors.
Result<std::vector<std::string>> FindWeightFiles(storage::hub::ModelFiles& files,
                                                 const Reporter& reporter = {});

// Downloads those files, and gives their tensors in the canonical layout of layout.h. Of a tensor
// that is in two files, the later counts, as in transformers.
Result<StoredTensors> OpenWeights(storage::hub::ModelFiles& files,
                                  const std::vector<std::string>& names);

// The same tensors without a download. They cannot be read.
Result<StoredTensors> ReadWeightHeaders(const storage::hub::ModelFiles& files,
                                        const std::vector<std::string>& names);

// A file that is read whole must not be much larger than any real model's. It need not be
// downloaded yet.
Result<> CheckSizeOfSmallFile(const storage::hub::ModelFiles& files, const std::string& name);

}  // namespace joust::runtime::convert
