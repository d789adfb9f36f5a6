// Reads the tables of an SQLite file that nobody vouches for. It never writes, creates nothing
// beside the file, and runs none of the file's own SQL. Errors throw Failure, with the file's name.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/file.h"
#include "base/os/stream_io.h"

struct sqlite3;
struct sqlite3_stmt;

namespace stint {

inline constexpr std::string_view kSqliteMagic{"SQLite format 3\0", 16};

struct SqliteCloser {
  void operator()(sqlite3* connection) const;
  void operator()(sqlite3_stmt* statement) const;
};

class Database {
 public:
  // Without a `plain_file`, it copies `bytes` to a temporary file that has no name.
  Database(const File* plain_file, ByteInput& bytes, std::string name);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  const std::string& name() const { return name_; }
  uint64_t size() const { return size_; }
  // From now on, it tells how many more bytes it has read.
  void Watch(std::function<void(uint64_t)> on_read) { on_read_ = std::move(on_read); }

  bool Has(std::string_view table) const;
  std::vector<std::string> StoredTables() const;

 private:
  friend class Rows;
  using Statement = std::unique_ptr<sqlite3_stmt, SqliteCloser>;
  struct Table {
    std::string name;
    bool is_stored;  // Unlike a view or a virtual table, whose rows are computed.
  };

  void OpenInPlace(const File& file, const std::string& real_path);
  void OpenCopy(ByteInput& bytes);
  void Connect(const std::string& path, std::string_view parameters);
  void CheckSize(const File& file);
  void ListTables();
  bool HasVisitedTooManyPages();
  Statement Prepare(const std::string& sql);
  bool Step(const Statement& statement);
  [[noreturn]] void Fail(int code) const;

  std::string name_;
  std::unique_ptr<sqlite3, SqliteCloser> connection_;
  std::map<std::string, Table> tables_;  // By name in lower case.
  std::function<void(uint64_t)> on_read_;
  uint64_t size_ = 0;
  uint64_t page_bytes_ = 1;
  uint64_t visited_pages_ = 0;  // By the current statement.
};

// One pass over a table. A table that is missing has no rows. Ask for columns before Next().
class Rows {
 public:
  using Column = int;
  static constexpr Column kMissing = -1;  // Its value is null in every row.

  Rows(Database& database, std::string_view table);

  Column Optional(std::string_view name);
  Column Required(std::string_view name);
  bool Next();

  // Each gives nothing for null, and throws for a value of another type.
  std::optional<int64_t> Integer(Column column) const;
  std::optional<double> Real(Column column) const;
  std::optional<std::string_view> Text(Column column) const;  // Any bytes, until Next().

 private:
  int TypeOf(Column column) const;
  [[noreturn]] void Refuse(Column column, std::string_view expected) const;

  Database& database_;
  std::string table_;                        // Empty if it is missing.
  std::map<std::string, bool> is_computed_;  // Of each column, by name in lower case.
  std::vector<std::string> selected_;
  Database::Statement statement_;
  uint64_t row_ = 0;
};

}  // namespace stint
