#include "control/store/backup.h"

#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "control/store/backup_formats.h"
#include "control/store/escape.h"
#include "control/store/postgres_schema.h"
#include "control/store/sqlite.h"
#include "control/store/sqlite_schema.h"
#include "control/store/table_copy.h"

namespace joust::control {
namespace {

constexpr uint64_t kBackupFormat = sql::kBackupFormats.size();
constexpr std::string_view kBackupStart = R"({"joust_backup":)";

std::string HeadingOf(const sql::Table& table) {
  return DumpJson({{"table", table.name}, {"columns", Split(table.columns, ',')}});
}

std::string TrailerOf(Hasher& lines) { return DumpJson({{"sha256", lines.Finish()}}); }

Json JsonOfCell(const sql::Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return sql::Escape(*text);
  if (const auto* integer = std::get_if<int64_t>(&cell)) return *integer;
  const auto* real = std::get_if<double>(&cell);
  if (real == nullptr) return nullptr;
  return std::isfinite(*real) ? Json(*real) : Json{{"real", fmt::format("{}", *real)}};
}

sql::Cell CellOfJson(const Json& json) {
  if (json.is_string()) return sql::Unescape(json.get_ref<const std::string&>());
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number()) return json.get<double>();
  if (const auto real = ParseNumber<double>(StringOr(json, "real"))) return *real;
  return nullptr;
}

class BackupWriter final : public sql::TableSink {
 public:
  BackupWriter(AtomicFile file, size_t format) : file_(std::move(file)) {
    Append(fmt::format("{}{}}}", kBackupStart, format));
  }

  Result<> Begin(const sql::Table& table) override {
    Append(HeadingOf(table));
    return {};
  }

  Result<> Add(sql::Row row) override {
    constexpr size_t kBufferBytes = 1 << 20;
    Json cells = Json::array();
    for (const sql::Cell& cell : row.cells) cells.push_back(JsonOfCell(cell));
    Append(DumpJson(cells));
    return buffer_.size() < kBufferBytes ? Result<>() : file_.Write(std::exchange(buffer_, {}));
  }

  Result<> Commit() {
    JOUST_TRY(file_.Write(buffer_ + TrailerOf(lines_) + "\n"));
    return file_.Commit();
  }

 private:
  void Append(std::string line) {
    line += '\n';
    lines_.Add(line);
    buffer_ += line;
  }

  AtomicFile file_;
  Hasher lines_{Hasher::Algorithm::kSha256};
  std::string buffer_;
};

class BackupReader {
 public:
  explicit BackupReader(const Path& path) : path_(path), file_(path) {}

  Result<sql::BackupFormat> ReadHeader() {
    if (!file_.is_open()) JOUST_TRY(File::Open(path_, O_RDONLY));  // That says why.
    if (!StartsLikeABackup()) {
      return Fail(Code::kCorrupt,
                  "{} is not a backup. Give a file that `joust backup` wrote, unpacked. For a "
                  "joust.db there is `joust move`.",
                  path_.string());
    }
    const uint64_t format = CountOr(ParseJson(line_, "").value_or(Json()), "joust_backup");
    if (format > kBackupFormat) {
      return Fail(Code::kUnsupported, "{} was written by a newer Joust. Upgrade this one.",
                  path_.string());
    }
    if (format == 0) return Damage();
    Advance();
    return sql::kBackupFormats.at(format - 1);
  }

  // Call it after ReadHeader(). The sink may have had rows by the time that damage is found.
  Result<> ReadRows(const sql::BackupFormat& format, sql::TableSink& sink) {
    for (const sql::Table& table : format.tables) {
      if (line_ != HeadingOf(table)) return Damage();
      JOUST_TRY(sink.Begin(table));
      const size_t columns = Split(table.columns, ',').size();
      for (Advance(); line_.starts_with('['); Advance()) {
        const Json cells = ParseJson(line_, "").value_or(Json());
        if (cells.size() != columns) return Damage();
        sql::Row row;
        for (const Json& cell : cells) row.cells.push_back(CellOfJson(cell));
        JOUST_TRY(sink.Add(std::move(row)));
      }
    }
    if (line_ != TrailerOf(lines_) || !(file_ >> std::ws).eof()) return Damage();
    return {};
  }

  // False too for a file that cannot be read.
  bool StartsLikeABackup() {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    std::array<char, 64> start{};
    file_.getline(start.data(), start.size());
    line_ = TrimEnd(start.data());
    if (line_.starts_with(kByteOrderMark)) line_.erase(0, kByteOrderMark.size());
    return line_.starts_with(kBackupStart);
  }

 private:
  // Lines may have come to end in CRLF. At the end of the file they are empty.
  void Advance() {
    lines_.Add(line_ + "\n");
    if (!std::getline(file_, line_)) line_.clear();
    if (line_.ends_with('\r')) line_.pop_back();
  }

  std::unexpected<Error> Damage() const {
    return Fail(Code::kCorrupt,
                "{} is cut short or damaged, so nothing was restored. Get a whole copy of it, or "
                "use another backup.",
                path_.string());
  }

  Path path_;
  std::ifstream file_;
  Hasher lines_{Hasher::Algorithm::kSha256};  // Those before the present one.
  std::string line_;
};

// Damage can make a database refuse a row long before the checksum is reached. This holds the
// refusal back, so that the reader gets to name the real cause.
class DeferringSink final : public sql::TableSink {
 public:
  explicit DeferringSink(sql::TableSink& sink) : sink_(sink) {}

  Result<> Begin(const sql::Table& table) override {
    if (outcome_) outcome_ = sink_.Begin(table);
    return {};
  }

  Result<> Add(sql::Row row) override {
    if (outcome_) outcome_ = sink_.Add(std::move(row));
    return {};
  }

  const Result<>& outcome() const { return outcome_; }

 private:
  sql::TableSink& sink_;
  Result<> outcome_;
};

// The format that has the database's tables as they are. It is 0 for one that has none.
Result<size_t> FormatFor(sql::Database& db) {
  const bool is_sqlite = db.dialect() == sql::Dialect::kSqlite;
  const auto migrations =
      is_sqlite ? sql::Migrations(sqlite::kMigrations) : sql::Migrations(postgres::kMigrations);
  const size_t version = JOUST_TRY(sql::KnownVersion(db, migrations, "The database"));
  if (version == 0) return 0;
  if (is_sqlite && version < sql::kOldestSqliteVersionOfFormat1) {
    JOUST_TRY(sql::Migrate(db, migrations, "The database"));
    return kBackupFormat;
  }
  return 1 + std::ranges::count_if(sql::kBackupFormats, [&](const sql::BackupFormat& format) {
           return (is_sqlite ? format.sqlite_version : format.postgres_version) < version;
         });
}

}  // namespace

Result<int64_t> WriteBackup(sql::Database& db, const Path& path) {
  std::error_code absent;
  // Committing would replace a device or a pipe too.
  const bool replaceable = is_regular_file(path, absent) &&
                           (file_size(path, absent) == 0 || BackupReader(path).StartsLikeABackup());
  if (Exists(path) && !replaceable) {
    return Fail(Code::kConflict, "{} exists, and is not a backup. Name another file.",
                path.string());
  }
  const size_t format = JOUST_TRY(FormatFor(db));
  // A nightly backup of the wrong database must not replace a good one.
  if (format == 0 || !JOUST_TRY(sql::HasData(db, sql::kBackupFormats.at(format - 1).tables))) {
    return Fail(Code::kNotFound,
                "The database is empty. Give the server's JOUST_DATA or JOUST_DATABASE_URL.");
  }
  BackupWriter writer(JOUST_TRY(AtomicFile::Create(path)), format);
  const int64_t rows =
      JOUST_TRY(sql::ReadTables(db, writer, sql::kBackupFormats.at(format - 1).tables));
  if (JOUST_TRY(FormatFor(db)) != format) {
    return Fail(Code::kConflict, "The database was upgraded during the backup. Run it again.");
  }
  JOUST_TRY(writer.Commit());
  return rows;
}

Result<int64_t> RestoreBackup(const Path& path, sql::Database& db) {
  JOUST_TRY(sql::RequireEmpty(db));
  BackupReader reader(path);
  const sql::BackupFormat format = JOUST_TRY(reader.ReadHeader());
  const auto read = [&](sql::TableSink& tables) {
    DeferringSink sink(tables);
    return reader.ReadRows(format, sink).and_then([&] { return sink.outcome(); });
  };
  if (format.tables.data() == sql::kTables.data()) return sql::FillTables(db, read);

  // An older backup becomes a database of its own time, which the usual migrations bring up to
  // date.
  const std::unique_ptr<sql::Database> scratch =
      JOUST_TRY(sqlite::OpenTemporary(format.sqlite_version));
  const int64_t rows = JOUST_TRY(sql::FillTables(*scratch, read, format.tables));
  JOUST_TRY(sqlite::MigrateTemporary(*scratch));
  JOUST_TRY(CopyDatabase(*scratch, db));
  return rows;
}

Result<int64_t> CopyDatabase(sql::Database& source, sql::Database& db) {
  return sql::FillTables(db, [&](sql::TableSink& tables) -> Result<> {
    JOUST_TRY(sql::ReadTables(source, tables));
    return {};
  });
}

}  // namespace joust::control
