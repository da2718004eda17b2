#include "service/keys.h"

#include "store/sqlite_store.h"
#include "support/testing.h"

namespace joust {
namespace {

TEST(Keys, AuthenticateTheirOwnerAndAreNotStored) {
  const TempFolder folder;
  const auto store = Must(OpenSqliteStore(folder / "db"));
  const std::string key = Must(CreateKey(*store, {"O'Neil", Role::kApp}));
  const Principal principal = Must(Authenticate(*store, key));
  EXPECT_EQ(principal.name, "O'Neil");
  EXPECT_EQ(principal.role, Role::kApp);
  EXPECT_TRUE(Fails(Authenticate(*store, key + "0"), Code::kUnauthenticated, "does not know"));
  EXPECT_TRUE(Fails(Authenticate(*store, ""), Code::kUnauthenticated, "needs a key"));
  for (const std::string& file : folder.List())
    EXPECT_FALSE(Must(ReadFile(folder / file)).contains(key.substr(3)));
  for (const char* name : {"", " a", "a\nb"})
    EXPECT_TRUE(Fails(CreateKey(*store, {name}), Code::kInvalid));
}

}  // namespace
}  // namespace joust
