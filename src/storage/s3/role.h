// The temporary keys of an IAM role, as EKS and ECS hand them to a container.
#pragma once

#include <functional>

#include "storage/s3/config.h"

namespace joust::storage::s3 {

// Gives the keys of the role that AWS's variables name, and is empty if they name none:
//   AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE    EKS's roles for service accounts, through STS
//   AWS_CONTAINER_CREDENTIALS_FULL_URI              EKS Pod Identity
//   AWS_CONTAINER_CREDENTIALS_RELATIVE_URI          ECS
// It makes a request only when called, keeps the keys, and renews them in their last five minutes.
// While a renewal fails, the old ones serve until they expire. It is thread-safe.
std::function<Result<Credentials>()> RoleCredentials(const Config& config, const Environment& env,
                                                     std::function<Time()> now = Now);

}  // namespace joust::storage::s3
