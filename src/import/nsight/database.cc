#include "import/nsight/database.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace stint {
namespace {

std::string SqlName(std::string_view name) {
  std::string quoted = "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string_view ColumnText(sqlite3_stmt* statement, int column) {
  const auto* const text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
  if (text == nullptr) return {};
  return {text, static_cast<size_t>(sqlite3_column_bytes(statement, column))};
}

}  // namespace

void SqliteCloser::operator()(sqlite3* connection) const { sqlite3_close(connection); }
void SqliteCloser::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(const File* plain_file, ByteInput& bytes, std::string name)
    : name_(std::move(name)) {
  // SQLite opens only by name, and standard input may be a file that has lost its own.
  std::error_code error;
  const std::string real_path =
      plain_file == nullptr ? "" : std::filesystem::canonical(plain_file->path(), error).string();
  plain_file != nullptr && !error ? OpenInPlace(*plain_file, real_path) : OpenCopy(bytes);
  ListTables();
}

// An immutable database gets no lock and no journal, but its write-ahead log would be ignored.
void Database::OpenInPlace(const File& file, const std::string& real_path) {
  if (std::error_code error; std::filesystem::file_size(real_path + "-wal", error) != 0 && !error) {
    throw Failure(
        fmt::format("{0} has changes that are still in {0}-wal. Close the program that has it "
                    "open, or run `PRAGMA wal_checkpoint(TRUNCATE)` on it",
                    name_));
  }
  CheckSize(file);
  Connect(real_path, "?immutable=1");
}

// The copy loses its name while it is still empty, so that no way of ending leaves it behind.
void Database::OpenCopy(ByteInput& bytes) {
  const char* const variable = secure_getenv("TMPDIR");
  const std::string folder = variable != nullptr && *variable != '\0' ? variable : "/tmp";
  std::string path = std::filesystem::absolute(folder) / "stint-database-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    throw Failure(fmt::format("cannot copy {} to {}: {}. Set TMPDIR to another folder", name_,
                              folder, ErrnoText(errno)));
  }
  const File copy(descriptor, fmt::format("a copy of {} in {}", name_, folder));
  {
    const std::unique_ptr<const char, int (*)(const char*)> remover(path.c_str(), &unlink);
    Connect(path, "");
  }
  std::string buffer(size_t{1} << 20, '\0');
  uint64_t offset = 0;
  while (const size_t count = bytes.Read(buffer.data(), buffer.size())) {
    copy.WriteAt(offset, {buffer.data(), count});
    offset += count;
  }
  CheckSize(copy);
  // These two bytes of the header say whether SQLite is to make a write-ahead log.
  constexpr uint64_t kFormatVersionsOffset = 18;
  copy.WriteAt(kFormatVersionsOffset, "\1\1");
}

void Database::Connect(const std::string& path, std::string_view parameters) {
  std::string uri = "file://";
  for (const char letter : path) {
    uri += letter == '/' ? "/" : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  sqlite3* connection = nullptr;
  const int code =
      sqlite3_open_v2(uri.append(parameters).c_str(), &connection,
                      SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  if (code != SQLITE_OK) Fail(code);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_drop_modules(connection, nullptr);
  constexpr int kInstructionsPerCheck = 1000;
  sqlite3_progress_handler(
      connection, kInstructionsPerCheck,
      [](void* self) { return static_cast<Database*>(self)->HasVisitedTooManyPages() ? 1 : 0; },
      this);
}

// SQLite would call a cut file malformed, or fill its last page with zeros.
void Database::CheckSize(const File& file) {
  std::array<char, 100> header{};
  const bool has_header = file.ReadAt(0, header.data(), header.size()) == header.size();
  const auto number_at = [&header](size_t offset, size_t size) {
    uint64_t number = 0;
    for (size_t i = offset; i < offset + size; ++i) {
      number = number << 8 | static_cast<uint8_t>(header[i]);
    }
    return number;
  };
  // The fields are those of "Database File Format", section 1.3, in SQLite's manual.
  size_ = file.Size();
  page_bytes_ = number_at(16, 2) == 1 ? 65536 : std::max<uint64_t>(number_at(16, 2), 512);
  const bool has_page_count = number_at(24, 4) == number_at(92, 4);
  const uint64_t whole_size = has_page_count ? number_at(28, 4) * page_bytes_ : 0;
  if (!has_header || size_ < whole_size) {
    throw Failure(fmt::format(
        "{} is an SQLite database that is cut off after {}{}. Copy or export it again", name_,
        FormatQuantity(size_, "byte"), has_header ? " of " + FormatCount(whole_size) : ""));
  }
}

void Database::ListTables() {
  Step(Prepare("PRAGMA cell_size_check = ON"));
  const Statement list = Prepare(
      "SELECT name, type = 'table' AND rootpage > 0 FROM sqlite_master "
      "WHERE type IN ('table', 'view')");
  while (Step(list)) {
    const std::string_view name = ColumnText(list.get(), 0);
    tables_[AsciiLower(name)] = {std::string(name), sqlite3_column_int(list.get(), 1) != 0};
  }
}

bool Database::Has(std::string_view table) const { return tables_.count(AsciiLower(table)) != 0; }

std::vector<std::string> Database::StoredTables() const {
  std::vector<std::string> names;
  for (const auto& [key, table] : tables_) {
    if (table.is_stored) names.push_back(table.name);
  }
  return names;
}

// A pass over a table visits each page once. Pages that point to the same ones again and again
// could make a small file give rows without end.
bool Database::HasVisitedTooManyPages() {
  const auto take = [this](int counter) {
    int count = 0;
    int highest = 0;
    sqlite3_db_status(connection_.get(), counter, &count, &highest, /*resetFlg=*/1);
    return static_cast<uint64_t>(count);
  };
  const uint64_t read = take(SQLITE_DBSTATUS_CACHE_MISS);
  if (on_read_) on_read_(read * page_bytes_);
  visited_pages_ += read + take(SQLITE_DBSTATUS_CACHE_HIT);
  return visited_pages_ > 2 * (size_ / page_bytes_) + 64;
}

Database::Statement Database::Prepare(const std::string& sql) {
  HasVisitedTooManyPages();  // It empties SQLite's counters.
  visited_pages_ = 0;
  sqlite3_stmt* statement = nullptr;
  const int code = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr);
  if (code != SQLITE_OK) Fail(code);
  return Statement(statement);
}

bool Database::Step(const Statement& statement) {
  const int code = sqlite3_step(statement.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) Fail(code);
  return code == SQLITE_ROW;
}

void Database::Fail(int code) const {
  const std::string cause = code == SQLITE_INTERRUPT
                                ? "its pages lead to the same rows over and over"
                                : Printable(KeptPrefix(sqlite3_errmsg(connection_.get()), 256));
  const bool is_damaged =
      code == SQLITE_INTERRUPT || code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  throw Failure(is_damaged ? fmt::format("{} is a damaged SQLite database: {}", name_, cause)
                           : fmt::format("cannot read {}: {}", name_, cause));
}

Rows::Rows(Database& database, std::string_view table) : database_(database) {
  const auto found = database.tables_.find(AsciiLower(table));
  if (found == database.tables_.end()) return;
  table_ = table;
  if (!found->second.is_stored) {
    throw Failure(fmt::format("{}: {} is a view or a virtual table, which Stint does not run",
                              database.name(), table_));
  }
  constexpr int kName = 1;
  constexpr int kHidden = 6;
  constexpr int kComputedOnReading = 2;
  const auto columns = database.Prepare(fmt::format("PRAGMA table_xinfo({})", SqlName(table)));
  while (database.Step(columns)) {
    is_computed_[AsciiLower(ColumnText(columns.get(), kName))] =
        sqlite3_column_int(columns.get(), kHidden) == kComputedOnReading;
  }
}

Rows::Column Rows::Optional(std::string_view name) {
  const auto found = is_computed_.find(AsciiLower(name));
  if (found == is_computed_.end()) return kMissing;
  if (found->second) {
    throw Failure(fmt::format("{}: {}.{} is a computed column, which Stint does not run",
                              database_.name(), Printable(table_), name));
  }
  selected_.emplace_back(name);
  return static_cast<Column>(selected_.size() - 1);
}

Rows::Column Rows::Required(std::string_view name) {
  const Column column = Optional(name);
  if (column == kMissing && !table_.empty()) {
    throw Failure(fmt::format("{}: the table {} has no column {}", database_.name(), table_, name));
  }
  return column;
}

bool Rows::Next() {
  if (selected_.empty()) return false;
  if (!statement_) {
    std::string list;
    for (const std::string& name : selected_) list += (list.empty() ? "" : ",") + SqlName(name);
    statement_ =
        database_.Prepare(fmt::format("SELECT {} FROM {} NOT INDEXED", list, SqlName(table_)));
  }
  ++row_;
  return database_.Step(statement_);
}

int Rows::TypeOf(Column column) const {
  return column == kMissing ? SQLITE_NULL : sqlite3_column_type(statement_.get(), column);
}

std::optional<int64_t> Rows::Integer(Column column) const {
  const int type = TypeOf(column);
  if (type == SQLITE_NULL) return std::nullopt;
  if (type == SQLITE_INTEGER) return sqlite3_column_int64(statement_.get(), column);
  // A table that has been through pandas has real numbers wherever a column had a null.
  constexpr double kMaxExact = 0x1p53;
  const double real = type == SQLITE_FLOAT ? sqlite3_column_double(statement_.get(), column) : NAN;
  if (real != std::trunc(real) || std::abs(real) > kMaxExact) Refuse(column, "a whole number");
  return static_cast<int64_t>(real);
}

std::optional<double> Rows::Real(Column column) const {
  const int type = TypeOf(column);
  if (type == SQLITE_NULL) return std::nullopt;
  if (type != SQLITE_FLOAT && type != SQLITE_INTEGER) Refuse(column, "a number");
  return sqlite3_column_double(statement_.get(), column);
}

std::optional<std::string_view> Rows::Text(Column column) const {
  if (TypeOf(column) == SQLITE_NULL) return std::nullopt;
  return ColumnText(statement_.get(), column);
}

void Rows::Refuse(Column column, std::string_view expected) const {
  const char* const quote = TypeOf(column) == SQLITE_FLOAT ? "" : "\"";
  throw Failure(fmt::format(
      "{0}: in row {1} of {2}, {3} is {4}{5}{4}, which is not {6}", database_.name(),
      FormatCount(row_), table_, selected_[static_cast<size_t>(column)], quote,
      Abbreviate(Printable(KeptPrefix(ColumnText(statement_.get(), column), 256)), 40), expected));
}

}  // namespace stint
